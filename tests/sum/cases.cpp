#include <numeric>

#include "cases/fixture.hpp"
#include "support/summands.hpp"

namespace kiln::support {
namespace {

class SumFixture : public OnTarget {
 protected:
  template <class Out, class In>
  Out sum(const std::vector<In>& values, Layout layout = Layout::right) const {
    const Array<In, 1> x(target(), {static_cast<Index>(values.size())}, layout);
    const Array<Out, 1> result(target(), {1});
    run(SumProblem<In, Out>{*x.set(values), result.fill(99).data()});
    return result.get()[0];
  }
};

KILN_SUITE(Sum, SumFixture);
KILN_SUITE(LongSum, SumFixture);

TEST_P(Sum, EveryTypeAroundEveryChunkEdge) {
  SumTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    for (const Index n :
         {1, 2, 33, 2047, 2048, 2049, 4095, 4097, 8191, 8192, 8193, 16383, 16385, 50001}) {
      SCOPED_TRACE(testing::Message() << typeid(types).name() << ", n = " << n);
      const auto x = random_values<In, Out>(n, n);
      const Out aligned = sum<Out>(x);
      expect_right(judge_sum(x, aligned));
      EXPECT_EQ(value_of(aligned), value_of(sum_by_levels<Out>(x)));
      for (const Layout layout : {Layout::strided, Layout::misaligned}) {
        EXPECT_EQ(value_of(sum<Out>(x, layout)), value_of(aligned));
      }
    }
  });
}

TEST_P(Sum, HasTheKnownBits) {
  for (const KnownSum& known : known_sums) {
    for (const Layout layout : {Layout::right, Layout::strided, Layout::misaligned}) {
      EXPECT_EQ(sum<float>(exact_terms<float>(known.n), layout), known.of_floats);
      EXPECT_EQ(sum<double>(exact_terms<double>(known.n), layout), known.of_doubles);
      EXPECT_EQ(sum<float>(exact_terms<half>(known.n), layout), known.of_halves);
      EXPECT_EQ(sum<float>(exact_terms<bfloat16>(known.n), layout), known.of_bfloats);
    }
  }
}

// Enough chunks that the kernel collects them in several groups.
TEST_P(LongSum, HasTheKnownBits) {
  EXPECT_EQ(sum<float>(exact_terms<float>(52428803)), -0x1.369978p+8F);
  EXPECT_EQ(sum<double>(exact_terms<double>(9000001), Layout::misaligned), 0x1.75b3046fb6ae7p+6);
}

TEST_P(Sum, ZerosNansAndSubnormalsHaveOneForm) {
  const auto bits = [&](const std::vector<float>& x) {
    return detail::bit_cast<std::uint32_t>(sum<float>(x));
  };
  for (const std::size_t n : {2, 2048, 8192, 16384}) {
    EXPECT_EQ(bits(std::vector<float>(n, -0.0F)), 0);
    std::vector<float> x(n, 0x1p-149F);
    EXPECT_EQ(bits(x), n);
    x[0] = -NAN;
    EXPECT_EQ(bits(x), 0x7FC00000);
    x[0] = HUGE_VALF;
    x[n - 1] = -HUGE_VALF;
    EXPECT_EQ(bits(x), 0x7FC00000);
  }
}

TEST_P(Sum, OfNothingIsZero) {
  EXPECT_EQ(sum<float>(std::vector<float>{}), 0);
  EXPECT_EQ(sum<std::int64_t>(std::vector<std::int32_t>{}), 0);
}

TEST_P(Sum, HalvesAccumulateInFloat) {
  EXPECT_EQ(sum<float>(std::vector<half>(100000, half(1.0F))), 100000);
  EXPECT_EQ(value_of(sum<half>(std::vector<half>(60000, half(1.0F)))), 60000);
}

TEST_P(Sum, IntegersWrapAtTheWidthOfTheResult) {
  const std::vector<std::int32_t> x(3, INT32_MAX);
  EXPECT_EQ(sum<std::int32_t>(x), INT32_MAX - 2);
  EXPECT_EQ(sum<std::int64_t>(x), std::int64_t{3} * INT32_MAX);
}

TEST_P(Sum, NarrowIntegersWidenWithTheirOwnSign) {
  NarrowSumTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    for (const Index n : {1, 300, 32769, 70001}) {
      const auto x = random_values<In, std::int64_t>(n, n);
      for (const Layout layout : {Layout::right, Layout::strided, Layout::misaligned})
        EXPECT_EQ(sum<Out>(x, layout), std::accumulate(x.begin(), x.end(), Out{0}))
            << typeid(types).name() << n;
    }
  });
}

TEST_P(Sum, KeepsInfinityAndNan) {
  std::vector<float> x(20000, 1);
  x[12345] = HUGE_VALF;
  EXPECT_EQ(sum<float>(x), HUGE_VALF);
  x[12345] = NAN;
  EXPECT_TRUE(std::isnan(sum<float>(x)));
}

TEST_P(LongSum, IntegerValuedFloatsAreExact) {
  EXPECT_EQ(sum<float>(std::vector<float>(1 << 24, 1)), 1 << 24);
}

// Equal terms round the same way each time, which is what long serial sums suffer from.
TEST_P(LongSum, EqualTermsStayAccurate) {
  const std::vector<float> x(5000011, 0.1F);
  expect_right(judge_sum(x, sum<float>(x)));
  const std::vector<double> wide((1 << 24) + 5000, 0.1);
  expect_right(judge_sum(wide, sum<double>(wide)));
}

}  // namespace
}  // namespace kiln::support
