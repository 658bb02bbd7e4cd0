// Cholesky's scratch memory, and sharing the machine with other work.

#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(CholeskyMemory, CholeskyFixture);
KILN_CONCURRENCY_SUITE(LongCholeskyMemory, CholeskyFixture);

TEST_P(CholeskyMemory, TheQueryGivesWhatACallTakes) {
  for (const Index n : {10, 50, 270, 520}) {
    for (const Layout layout : {Layout::right, Layout::left}) {
      const Array<float, 3> a(target(), {2, n, n}, layout);
      const Array<int, 1> info(target(), {2});
      const CholeskyProblem<float> problem{*a.fill(1), *a, *info};
      Workspace workspace;
      run(problem, &workspace);
      EXPECT_EQ(workspace.bytes(), target().workspace_bytes(problem)) << n;
      EXPECT_EQ(info.get(), (std::vector{2, 2}));
    }
  }
}

// The matrices are claimed to be far larger than their memory, which is safe only if no kernel
// runs.
TEST_P(CholeskyMemory, AFailedAllocationThrowsAndWritesNothing) {
  constexpr Index n = 1 << 19;
  const Buffer<int> memory(target(), 1024);
  memory.repeat({7});
  const Strided<float, 3> a{reinterpret_cast<float*>(memory.data() + 2), {2, n, n}, {1, 2, 2 * n}};
  const CholeskyProblem<float> problem{a, a, row_major(memory.data(), 2)};
  if (target().workspace_bytes(problem) < 1 << 30)
    GTEST_SKIP() << "this path needs too little to fail";
  Workspace workspace;
  EXPECT_THROW(run(problem, &workspace), std::runtime_error);
  EXPECT_THROW(run(problem), std::runtime_error);
  EXPECT_EQ(memory.read(), std::vector<int>(1024, 7));
  expect_accurate<float>({make_matrix<float>(Family::dense, 130, 1)}, 130);
}

// Just past a tile's edge, scratch memory for the whole batch would be over the limit.
TEST_P(LongCholeskyMemory, ABatchThatRunsInGroups) {
  constexpr Index n = 129;
  constexpr int batch = 1901;
  std::vector<std::vector<float>> kinds = dense_batch<float>(3, n);
  kinds[2].back() = -1;
  const Factors expected = factor(kinds, n);
  std::vector<std::vector<float>> matrices(batch);
  for (int at = 0; at < batch; ++at) matrices[at] = kinds[at % 3];
  for (const Layout layout : {Layout::right, Layout::left}) {
    const Factors factors = factor(matrices, n, {layout});
    for (int at = 0; at < batch; ++at) {
      ASSERT_EQ(factors.info[at], at % 3 == 2 ? n : 0) << at;
      ASSERT_TRUE(at % 3 == 2 || factors.l[at] == expected.l[at % 3]) << at;
    }
  }
}

// Each factorisation has more tiles than a GPU has multiprocessors, so neither is ever whole there.
TEST_P(LongCholeskyMemory, TwoAtOnceBesideABusyStreamKeepTheirBits) {
  const bool gpu = target().capability() > 0 && target().uses_handwritten_kernels();
  const Index n = gpu ? 700 : 70;
  constexpr Index batch = 7;
  const auto second = target().another();
  const auto third = target().another();
  const Buffer<int> busy(*third, gpu ? 1 << 27 : 1 << 12);
  busy.repeat({1});

  const auto check = [&](auto zero, Accuracy accuracy) {
    using T = decltype(zero);
    const Buffer<T> a(target(), batch * n * n);
    const std::vector<T> matrix = make_matrix<T>(Family::dense, n, 1);
    a.repeat(matrix);
    const std::vector<T> expected =
        narrowed<T>(factor<T>({matrix}, n, {Layout::right, Triangle::lower, false, accuracy}).l[0]);
    struct Side {
      const Target& on;
      Buffer<T> l;
      Buffer<int> info{on, batch};
      Workspace workspace{};
    };
    Side sides[] = {{target(), {target(), a.size()}}, {*second, {*second, a.size()}}};
    for (int repeat = 0; repeat < 200; ++repeat) {
      for (Side& side : sides) side.l.repeat({-1});
      third->run(ScanProblem<int, int>{ScanKind::inclusive, busy.vector(), busy.vector()}, nullptr);
      for (Side& side : sides) {
        side.on.run(CholeskyProblem<T>{row_major(a.data(), batch, n, n),
                                       row_major(side.l.data(), batch, n, n), side.info.vector(),
                                       Triangle::lower, OtherTriangle::zero, accuracy},
                    &side.workspace);
      }
      for (Side& side : sides) {
        const std::vector<T> l = side.l.read();
        for (Index b = 0; b < batch; ++b)
          ASSERT_TRUE(std::equal(expected.begin(), expected.end(), &l[b * n * n])) << repeat;
        ASSERT_EQ(side.info.read(), std::vector<int>(batch, 0));
      }
    }
  };
  check(0.0F, Accuracy::full);
  check(0.0F, Accuracy::fast);
  check(0.0, Accuracy::full);
}

}  // namespace
}  // namespace kiln::support
