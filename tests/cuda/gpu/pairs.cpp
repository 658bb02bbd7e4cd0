// Blackwell's paired tile products sum in the same order as their single-block twins, which the
// other cases judge. So both must give the same bits, whichever tiles have no partner.

#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

class PairFixture : public CholeskyFixture {
 protected:
  void SetUp() override {
    CholeskyFixture::SetUp();
    if (!IsSkipped() && !is_blackwell()) GTEST_SKIP() << "these need compute capability 10.x";
  }

  // `result()` runs the call on the target and returns its output.
  template <class Result>
  void expect_twins_agree(const std::string& kernel, int multiprocessors, const Result& result) {
    const auto on = [&](bool pairs) {
      switch_to(make_cuda_target(Pose{target().capability(), multiprocessors, {}, nullptr, pairs}));
      auto values = result();
      EXPECT_EQ(last_kernel().name,
                std::string("kiln::cuda::sm100::") + (pairs ? "paired_" : "") + kernel);
      return values;
    };
    EXPECT_TRUE(on(true) == on(false)) << kernel;
  }

  static std::vector<float> values(Index count, std::uint64_t seed) {
    return random_values<float>(count, seed);
  }

  template <TriangularKind Kind>
  void check_triangular(const std::string& kernel) {
    for (const Index columns : {500, 1100}) {
      constexpr Index n = 400;
      std::vector<float> triangle = values(n * n, 1);
      for (Index i = 0; i < n; ++i) triangle[i * (n + 1)] = 50;
      expect_twins_agree(kernel, 6, [&] {
        const Array<float, 3> a(target(), {1, n, n});
        const Array<float, 3> b(target(), {1, n, columns});
        run(TriangularProblem<Kind, float>{*a.set(triangle), *b.set(values(b.size(), 2))});
        return b.get();
      });
    }
  }
};

KILN_SUITE(PairedTiles, PairFixture);

TEST_P(PairedTiles, Cholesky) {
  for (const auto& [batch, n] : {std::pair{1, 520}, std::pair{3, 700}}) {
    const auto matrices = dense_batch<float>(batch, n);
    expect_twins_agree("cholesky_tiles", 1, [&, order = n] { return factor(matrices, order).l; });
  }
}

TEST_P(PairedTiles, CholeskyInStripsOnSeveralPairs) {
  const auto matrices = dense_batch<float>(4, 2000);
  expect_twins_agree("cholesky_tiles", 11, [&] { return factor(matrices, 2000).l; });
}

TEST_P(PairedTiles, Syrk) {
  for (const auto& [n, k] : {std::pair<Index, Index>{640, 100}, {700, 300}}) {
    expect_twins_agree("syrk_tiles", 4, [&, order = n, depth = k] {
      const Array<float, 3> a(target(), {2, order, depth});
      const Array<float, 3> c(target(), {2, order, order});
      run(SyrkProblem<float>{*a.set(values(a.size(), 1)), *c.set(values(c.size(), 2)),
                             Triangle::lower, -1, 2});
      return c.get();
    });
  }
}

TEST_P(PairedTiles, Trsm) { check_triangular<TriangularKind::solve>("trsm_tiles"); }

TEST_P(PairedTiles, Trmm) { check_triangular<TriangularKind::multiply>("trmm_tiles"); }

TEST_P(PairedTiles, Gemm) {
  for (const auto& [m, n] : {std::pair<Index, Index>{1100, 250}, {250, 1100}}) {
    expect_twins_agree("batched_gemm_tiles", 5, [&, rows = m, columns = n] {
      const Array<float, 3> a(target(), {2, rows, 380});
      const Array<float, 3> b(target(), {2, 380, columns});
      const Array<float, 3> c(target(), {2, rows, columns});
      run(BatchedGemmProblem<float, float>{*a.set(values(a.size(), 1)), *b.set(values(b.size(), 2)),
                                           *c.set(values(c.size(), 3)), 0.5, -1});
      return c.get();
    });
  }
}

TEST_P(PairedTiles, Update) {
  const IndexSet rows{0, 1700, 50, 2, 1};
  const IndexSet columns{0, 1700, 50, 2, 0};
  expect_twins_agree("update_tiles", 4, [&] {
    const Array<float, 2> a(target(), {rows.size(), 200});
    const Array<float, 2> b(target(), {columns.size(), 200});
    const Array<float, 2> c(target(), {rows.size(), columns.size()});
    run(UpdateProblem<float>{*a.set(values(a.size(), 1)), *b.set(values(b.size(), 2)),
                             *c.set(values(c.size(), 3)), rows, columns});
    return c.get();
  });
}

}  // namespace
}  // namespace kiln::support
