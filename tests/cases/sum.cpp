#include "cases/fixture.hpp"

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
      for (const Layout layout : {Layout::strided, Layout::misaligned}) {
        EXPECT_EQ(value_of(sum<Out>(x, layout)), value_of(aligned));
      }
    }
  });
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

// Equal terms round the same way each time, which is what long serial sums suffer from. The doubles
// are enough to need three levels of partial sums on every path.
TEST_P(LongSum, EqualTermsStayAccurate) {
  const std::vector<float> x(5000011, 0.1F);
  expect_right(judge_sum(x, sum<float>(x)));
  const std::vector<double> wide((1 << 24) + 5000, 0.1);
  expect_right(judge_sum(wide, sum<double>(wide)));
}

}  // namespace
}  // namespace kiln::support
