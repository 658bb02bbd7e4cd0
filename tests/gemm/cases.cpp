#include "gemm/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Gemm, GemmFixture);
KILN_SUITE(LongGemm, GemmFixture);
KILN_SUITE(LargeGemm, WhenAsked<GemmFixture>);

TEST_P(Gemm, EveryTypeWithAlphaAndBeta) {
  check_every_type({70, 96, 1304, Layout::right, Layout::right});
  check_every_type(
      {33, 75, 100, Layout::padded_right, Layout::padded_right, Layout::padded_left, -0.5, 2});
}

TEST_P(Gemm, EveryLayoutOfEveryOperand) {
  for (const Layout a : all_layouts) {
    for (const Layout b : all_layouts) {
      for (const Layout c : all_layouts) {
        check<half, half>({19, 66, 24, a, b, c, 1.5, c == Layout::left ? 0.25 : 0});
        check<double, double>({37, 45, 9, a, b, c, 2, -1});
      }
    }
  }
}

TEST_P(Gemm, AroundEveryTileEdge) {
  for (const Index m : {1, 7, 63, 65, 127, 129}) {
    for (const Index n : {1, 31, 33, 63, 65, 129}) check<half, half>({m, n, 17});
  }
  for (const Index k : {1, 15, 16, 17, 63, 64, 65, 129}) check_every_type({33, 31, k});
}

TEST_P(Gemm, FewRowsAroundEveryEdge) {
  for (const Index m : {2, 3, 4, 5, 16, 17}) {
    for (const Index n : {17, 47, 49, 193, 391}) check<half, float>({m, n, 33});
  }
  for (const Index k : {4095, 4097}) check<half, half>({3, 7, k});
  check<half, half>({50, 3, 70, Layout::right, Layout::right, Layout::left, 2, 0.5});
}

// Equal terms round the same way again and again, which is the worst case for one long sum.
TEST_P(Gemm, EqualTermsStayAccurate) {
  for (const Index m : {1, 18}) {
    for (const Index k : {64, 250, 1000}) {
      constexpr Index n = 200;
      const std::vector<float> a_values(m * k, 1);
      std::vector<float> b_values(n * k);
      for (Index j = 0; j < n; ++j)
        std::fill_n(&b_values[j * k], k, static_cast<float>(random_normal(k, j)));
      const Array<float, 2> a(target(), {m, k}, Layout::strided);  // No vendor's BLAS takes this.
      const Array<float, 2> b(target(), {n, k});
      const Array<float, 2> c(target(), {m, n});
      if (!run_if(has_fast_fp64(),
                  GemmProblem<float, float>{*a.set(a_values), transposed(*b.set(b_values)), *c}))
        return;
      Verdict verdict;
      Product(m, n, k, doubles(a_values), doubles(b_values)).judge(verdict, c.get().data());
      expect_right(verdict);
    }
  }
}

TEST_P(Gemm, NothingIsReadThroughAZeroFactor) { expect_zero_factors_read_nothing(); }

TEST_P(Gemm, PartialSumsPassWhatHalfCanHold) { expect_partial_sums_in_float(); }

TEST_P(Gemm, LongSumsOfFewElements) {
  for (const Layout layout : {Layout::right, Layout::left, Layout::strided}) {
    const auto kernel = check<half, half>({24, 41, 20000, layout, layout, layout, 0.5, -1});
    EXPECT_EQ(kernel.find("_split") != kernel.npos, runs_own_kernel()) << kernel;
    EXPECT_EQ(kernel.find("_packed") != kernel.npos, runs_own_kernel() && layout != Layout::right)
        << kernel;
  }
}

TEST_P(Gemm, OperandsThatRepeatOneRowOrColumn) {
  const Array<half, 1> line(target(), {40});
  const Array<float, 2> c(target(), {40, 40});
  const Strided<const half, 2> rows{line.fill(3).data(), {40, 40}, {0, 1}};
  if (run_if(has_cuda_kernels(), GemmProblem<half, float>{rows, rows, *c})) {
    EXPECT_EQ(c.values(), std::vector<double>(1600, 360));
  }
}

// Each product reads the one before and overwrites the one before that, with nothing between them.
TEST_P(Gemm, CallsOnOneInstanceKeepTheirOrder) {
  constexpr Index n = 136;
  std::vector<half> shift(n * n, half(0));
  for (Index i = 0; i < n; ++i) shift[i * n + (i + 1) % n] = half(1);
  const std::vector<half> start = random_values<half>(n * n, 1);
  for (const Layout layout : {Layout::right, Layout::misaligned}) {
    const Array<half, 2> by(target(), {n, n});
    const Array<half, 2> x[] = {{target(), {n, n}, layout}, {target(), {n, n}, layout}};
    by.set(shift);
    x[0].set(start);
    Workspace workspace;
    const Index turns = target().capability() > 0 ? n : 2;
    for (Index i = 0; i < turns; ++i) {
      if (!run_if(has_cuda_kernels(), GemmProblem<half, half>{*by, *x[i % 2], *x[1 - i % 2]},
                  &workspace))
        return;
    }
    std::vector<half> expected = start;
    std::rotate(expected.begin(), expected.begin() + turns % n * n, expected.end());
    EXPECT_EQ(x[0].values(), doubles(expected));
  }
}

TEST_P(LongGemm, SeededShapesAndLayouts) {
  const Index longest = target().capability() > 0 ? 900 : 90;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const auto extent = [&](Index i) {
      const auto value = static_cast<Index>(1 + random_bits(seed, i) % longest);
      return seed % 2 == 0 ? value : detail::ceil_div(value, 8) * 8;
    };
    const auto layout = [&](Index i) { return all_layouts[random_bits(seed, i) % 6]; };
    const Case t{extent(0), extent(1), extent(2), layout(3),
                 layout(4), layout(5), 1.25,      seed % 3 == 0 ? -0.75 : 0};
    seed % 4 < 2 ? check<half, half>(t) : check<bfloat16, float>(t);
  }
}

// These are streamed and prefetched, or packed in several passes.
TEST_P(LongGemm, OperandsOfManyMegabytes) {
  if (!runs_own_kernel()) GTEST_SKIP() << "only the hand-written kernels treat these differently";
  check<half, half>({9, 8200, 1100});
  check<half, half>({8200, 72, 1100, Layout::left, Layout::left, Layout::left});
  check<half, half>({5, 11000, 1001, Layout::right, Layout::right, Layout::right, 2, 1});
  check<half, float>({11001, 5, 1001, Layout::left, Layout::left, Layout::left});
}

TEST_P(LongGemm, BothSidesOfEverySelectorThreshold) {
  constexpr Index k = 16;
  constexpr Index tallest = 300;
  const Array<half, 2> a(target(), {tallest, k}, Layout::padded_right);
  const Array<half, 2> b(target(), {28672, k}, Layout::padded_right);
  const Buffer<half> c(target(), tallest * 28672);
  for (const Index n : {6144, 28672}) {
    const auto kernel = [&](Index m) {
      return target()
          .kernel(GemmProblem<half, half>{block(*a, 0, 0, m, k), transposed(block(*b, 0, 0, n, k)),
                                          row_major(c.data(), m, n)})
          .name;
    };
    check<half, half>({1, n, k});
    for (Index m = 2; m <= tallest; ++m) {
      if (kernel(m) != kernel(m - 1)) {
        const std::string_view below = check<half, half>({m - 1, n, k});
        EXPECT_NE((check<half, half>({m, n, k})), below);
      }
    }
  }
}

TEST_P(LargeGemm, OutputPastTwoToThe31) { expect_output_past_two_to_the_31(); }

}  // namespace
}  // namespace kiln::support
