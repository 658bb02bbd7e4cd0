#include "cases/fixture.hpp"

namespace kiln::support {
namespace {

constexpr ScanKind both_kinds[] = {ScanKind::inclusive, ScanKind::exclusive};

class ScanFixture : public OnTarget {
 protected:
  template <class Out>
  struct Result {
    std::vector<Out> y;
    Out total;
  };

  template <class Out, class In>
  Result<Out> scan(ScanKind kind, const std::vector<In>& values, Layout from = Layout::right,
                   Layout to = Layout::right) const {
    const auto n = static_cast<Index>(values.size());
    const Array<In, 1> x(target(), {n}, from);
    const Array<Out, 1> y(target(), {n}, to);
    const Array<Out, 1> total(target(), {1});
    run(ScanProblem<In, Out>{kind, *x.set(values), *y, total.fill(99).data()});
    EXPECT_TRUE(same_bits(x.get(), values));
    return {y.get(), total.get()[0]};
  }

  template <class T>
  void expect_accurate_in_place(const std::vector<T>& values) const {
    const Array<T, 1> x(target(), {static_cast<Index>(values.size())});
    for (const ScanKind kind : both_kinds) {
      run(ScanProblem<T, T>{kind, *x.set(values), *x});
      expect_right(judge_scan(values, x.get(), kind == ScanKind::inclusive));
    }
  }
};

KILN_SUITE(Scan, ScanFixture);
KILN_SUITE(LongScan, ScanFixture);

TEST_P(Scan, NarrowIntegersWidenWithTheirOwnSign) {
  NarrowSumTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    for (const Index n : {1, 300, 70001}) {
      const auto x = random_values<In, std::int64_t>(n, n);
      for (const Layout layout : {Layout::right, Layout::strided, Layout::misaligned})
        expect_right(judge_scan(x, scan<Out>(ScanKind::inclusive, x, layout).y, true));
    }
  });
}

TEST_P(Scan, EveryTypeAroundEveryTileEdge) {
  SumTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    for (const Index n : {1, 5, 129, 2047, 2049, 4095, 4096, 4097, 8191, 8192, 8193, 20001}) {
      const auto x = random_values<In, Out>(n, n);
      for (const ScanKind kind : both_kinds) {
        SCOPED_TRACE(testing::Message() << typeid(types).name() << ", n = " << n);
        const Result<Out> result = scan<Out>(kind, x);
        expect_right(judge_scan(x, result.y, kind == ScanKind::inclusive));
        expect_right(judge_sum(x, result.total));
        if (kind == ScanKind::inclusive) {
          EXPECT_EQ(value_of(result.total), value_of(result.y.back()));
        }
      }
    }
  });
}

TEST_P(Scan, LayoutDoesNotChangeTheBits) {
  SumTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    const auto x = random_values<In, Out>(50001, 1);
    const auto expected = scan<Out>(ScanKind::inclusive, x).y;
    for (const Layout layout : {Layout::strided, Layout::misaligned}) {
      SCOPED_TRACE(testing::Message() << typeid(types).name() << ", layout " << int(layout));
      EXPECT_TRUE(same_bits(scan<Out>(ScanKind::inclusive, x, layout).y, expected));
      EXPECT_TRUE(same_bits(scan<Out>(ScanKind::inclusive, x, Layout::right, layout).y, expected));
    }
  });
}

// Above 2 MiB the kernel has larger tiles.
TEST_P(Scan, LayoutDoesNotChangeTheBitsOfALongerOne) {
  const auto x = random_values<double>(300001, 1);
  const auto expected = scan<double>(ScanKind::exclusive, x).y;
  expect_right(judge_scan(x, expected, false));
  for (const Layout layout : {Layout::strided, Layout::misaligned})
    EXPECT_TRUE(same_bits(scan<double>(ScanKind::exclusive, x, layout, layout).y, expected));
}

TEST_P(Scan, InPlaceAtEveryOffsetInALine) {
  constexpr Index n = 3 * 16384 + 3;
  const auto values = random_values<half>(n, 1);
  const auto expected = scan<half>(ScanKind::exclusive, values).y;
  const Buffer<half> memory(target(), n + 64);
  for (const Index offset : {1, 2, 3, 4, 5, 6, 7, 8, 33, 63}) {
    const auto x = segment(memory.vector(), offset, n);
    memory.write(offset, values);
    run(ScanProblem<half, half>{ScanKind::exclusive, x, x});
    EXPECT_TRUE(same_bits(memory.read(offset, n), expected)) << offset;
  }
}

TEST_P(Scan, ExclusiveInPlaceWithTotal) {
  const Array<int, 1> x(target(), {5});
  const Array<int, 1> total(target(), {1});
  run(ScanProblem<int, int>{ScanKind::exclusive, *x.set({3, 1, 4, 1, 5}), *x, total.data()});
  EXPECT_EQ(x.get(), (std::vector{0, 3, 4, 8, 9}));
  EXPECT_EQ(total.get()[0], 14);
}

TEST_P(Scan, InPlaceOverManyTiles) {
  expect_accurate_in_place(random_values<float>(33 * 8192 + 7, 2));
  expect_accurate_in_place(random_values<std::int64_t>(65 * 4096, 3));
}

TEST_P(Scan, OfNothingHasTotalZero) {
  for (const ScanKind kind : both_kinds)
    EXPECT_EQ(scan<float>(kind, std::vector<float>{}).total, 0);
}

TEST_P(Scan, HalvesAccumulateInFloat) {
  const std::vector<half> ones(100000, half(1.0F));
  const auto y = scan<float>(ScanKind::inclusive, ones).y;
  for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], i + 1);
}

TEST_P(Scan, TotalMayBeWiderThanY) {
  const Array<half, 1> x(target(), {4099});
  const Array<float, 1> total(target(), {1});
  if (run_if(false,
             ScanProblem<half, half, float>{ScanKind::inclusive, *x.fill(1), *x, total.data()})) {
    EXPECT_EQ(total.get()[0], 4099);
    EXPECT_EQ(x.values().back(), 4100);
  }
}

TEST_P(Scan, InfinityOrNanSparesThePrefixBeforeIt) {
  for (const float special : {HUGE_VALF, NAN}) {
    for (const ScanKind kind : both_kinds) {
      constexpr int position = 12345;
      std::vector<float> x(30000, 1);
      x[position] = special;
      const auto y = scan<float>(kind, x).y;
      const int shift = kind == ScanKind::inclusive ? 1 : 0;
      for (int i = 0; i < 30000; ++i) {
        const float expected = i + shift > position ? special : static_cast<float>(i + shift);
        ASSERT_TRUE(std::isnan(expected) ? std::isnan(y[i]) : y[i] == expected)
            << i << ": " << y[i];
      }
    }
  }
}

TEST_P(LongScan, EveryTypeAlignedAndNot) {
  SumTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    SCOPED_TRACE(typeid(types).name());
    const auto x = random_values<In, Out>(1100001, 1);
    const auto y = scan<Out>(ScanKind::inclusive, x).y;
    expect_right(judge_scan(x, y, true));
    EXPECT_TRUE(
        same_bits(scan<Out>(ScanKind::inclusive, x, Layout::misaligned, Layout::misaligned).y, y));
  });
}

// Enough for a third level of carries on the portable path, and to go round the kernel's ring.
TEST_P(LongScan, EqualTermsStayAccurate) {
  expect_accurate_in_place(std::vector<float>(9000001, 0.1F));
  expect_accurate_in_place(std::vector<double>(4500001, 0.1));
}

}  // namespace
}  // namespace kiln::support
