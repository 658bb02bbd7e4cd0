// Cases that need gigabytes or n > 2048. They run on a GPU, when asked for.

#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

class IdentityFixture : public LargeFixture {
 protected:
  // Fills a batch with multiples of the identity. With one more element, a row is the period.
  static void fill_identity(const Buffer<float>& a, Index n, float scale) {
    std::vector<float> period(n + 1);
    period[0] = scale;
    a.repeat(a.size() == n * n ? period : scaled_identity(n, scale));
  }

  void expect_four_becomes_two(Index batch, Index n) const {
    const Buffer<float> a(target(), batch * n * n);
    const Buffer<int> info(target(), batch);
    const auto all = row_major(a.data(), batch, n, n);
    fill_identity(a, n, 4);
    run(CholeskyProblem<float>{all, all, info.vector()});
    EXPECT_TRUE(info.read() == std::vector<int>(batch, 0));

    const Index period = batch == 1 ? n + 1 : n * n;
    const Index slab = (1 << 21) / period * period;
    std::vector<float> expected(slab);
    for (Index at = 0; at < slab; ++at) expected[at] = at % period % (n + 1) == 0 ? 2 : 0;
    for (Index first = 0; first < a.size(); first += slab) {
      const std::vector<float> l = a.read(first, std::min(slab, a.size() - first));
      ASSERT_TRUE(std::equal(l.begin(), l.end(), expected.begin())) << "after element " << first;
    }

    const Buffer<float> b(target(), batch * n);
    const Buffer<float> logdet(target(), batch);
    b.repeat({12});
    run(CholeskySolveProblem<float>{all, row_major(b.data(), batch, n, 1)});
    run(CholeskyLogdetProblem<float>{all, logdet.vector()});
    EXPECT_TRUE(b.read() == std::vector<float>(batch * n, 3));
    EXPECT_FLOAT_EQ(logdet.read().back(),
                    static_cast<float>(static_cast<double>(n) * std::log(4.0)));
  }
};

KILN_SUITE(Large, IdentityFixture);

TEST_P(Large, SumAndScanPastTwoToThe31) {
  constexpr Index n = (Index{1} << 31) + 5;
  const Buffer<float> x(target(), n);
  const Buffer<float> total(target(), 1);
  x.repeat({0});
  x.write(0, {1});
  x.write(n - 1, {2});
  run(SumProblem<float, float>{x.vector(), total.data()});
  EXPECT_EQ(total.read()[0], 3);
  run(ScanProblem<float, float>{ScanKind::inclusive, x.vector(), x.vector()});
  EXPECT_EQ(x.read(n - 2, 2), (std::vector<float>{1, 3}));
}

TEST_P(Large, GemvPastTwoToThe32Bytes) {
  constexpr Index m = (1 << 19) + 3;
  constexpr Index k = 16384;
  const Buffer<std::uint8_t> values(target(), m * k / 2);
  const Buffer<std::uint8_t> scales(target(), tiled_size(m, k / 16));
  const Buffer<half> x(target(), k);
  const Buffer<float> y(target(), m);
  values.repeat({0x22});
  values.write(values.size() - 1, {0x72});
  scales.repeat({0x38});
  x.repeat({half(1.0F)});
  std::vector<float> expected(m, k);
  expected.back() += 5;
  for (const ScaleLayout layout : {ScaleLayout::row_major, ScaleLayout::tiled}) {
    const Index rows = layout == ScaleLayout::tiled ? scales.size() / (k / 16) : m;
    y.repeat({0});
    run(WeightGemvProblem<half, float>{{row_major(values.data(), 1, m, k / 2),
                                        row_major(scales.data(), 1, rows, k / 16),
                                        {{}, layout}},
                                       row_major(x.data(), 1, k),
                                       row_major(y.data(), 1, m)});
    EXPECT_TRUE(y.read() == expected);
  }
}

TEST_P(Large, CholeskyOfOrder47000) { expect_four_becomes_two(1, 47000); }

TEST_P(Large, CholeskyOfSixMillionMatrices) { expect_four_becomes_two(6000000, 20); }

TEST_P(Large, CholeskyNamesAPivotDeepInside) {
  constexpr Index n = 8192;
  const Buffer<float> a(target(), n * n);
  const Buffer<int> info(target(), 1);
  const auto all = row_major(a.data(), 1, n, n);
  for (const Index pivot : {200, 7001}) {
    fill_identity(a, n, 1);
    a.write(pivot * (n + 1), {-1});
    run(CholeskyProblem<float>{all, all, info.vector()});
    EXPECT_EQ(info.read()[0], pivot + 1);
  }
}

TEST_P(Large, CholeskyOfEveryFamilyInFloat) { expect_families_accurate<float>(2501); }

TEST_P(Large, CholeskyOfEveryComplexFamily) {
  expect_families_accurate<c64>(1301);
  expect_families_accurate<c128>(1301);
}

TEST_P(Large, CholeskyOfEveryFamilyInDouble) { expect_families_accurate<double>(2501); }

}  // namespace
}  // namespace kiln::support
