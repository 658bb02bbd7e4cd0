#include "segmented/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Rows, SegmentedFixture);
KILN_SUITE(LongRows, SegmentedFixture);
KILN_SUITE(Segmented, SegmentedFixture);
KILN_SUITE(LongSegmented, SegmentedFixture);

TEST_P(Rows, EveryTypeHasTheDocumentedBits) {
  for (const Cut& cut :
       {Cut{300, 8}, Cut{70, 13}, Cut{9, 300}, Cut{2, 17001}, Cut{40, 50, Layout::left}})
    check_every_type(cut);
}

TEST_P(Rows, AroundEveryEdge) {
  for (const Index n : {0,   1,   2,   3,   4,   5,    15,   16,   17,   63,   64,   65,   127,
                        128, 129, 256, 257, 512, 2047, 2048, 4096, 4097, 8192, 8193, 16384}) {
    const Index rows = n < 100 ? 259 : n < 1000 ? 35 : 3;
    check_all<float>({rows, n});
    check_all<double>({rows, n});
  }
  check_all<float>({0, 5});
}

TEST_P(Rows, EveryLayout) {
  for (const Layout layout : all_layouts) {
    for (const Cut& cut : {Cut{290, 6, layout}, Cut{131, 37, layout}, Cut{3, 16500, layout}})
      check_all<float>(cut);
    check_all<double>({140, 21, layout});
  }
}

// Enough tiles for three levels of the look-back, and enough rows for the team policies to take
// them whole.
TEST_P(LongRows, VeryLongAndVeryMany) {
  check_all<double>({1, target().capability() > 0 ? 4400001 : 300001});
  check_all<float>({2, 600000});
  check_all<float>({66000, 9});
  check_all<float>({66000, 3, Layout::left});
}

TEST_P(Rows, ASumHasTheBitsOfTheRowAlone) {
  for (const KnownSum& known : known_sums) {
    const Array<float, 1> x(target(), {known.n});
    const Array<float, 1> results(target(), {3});
    run(SegmentedSumProblem<float, float>{
        {x.set(exact_terms<float>(known.n)).data(), {3, known.n}, {0, 1}}, *results});
    EXPECT_EQ(results.get(), std::vector<float>(3, known.of_floats));
  }
}

TEST_P(Rows, ZerosAndNansHaveOneFormAndStayInTheirRow) {
  for (const Index n : {2, 40, 20000}) {
    std::vector<float> values(3 * n, -0.0F);
    values[n + 1] = -NAN;
    const Array<float, 2> x(target(), {3, n});
    const Array<float, 1> results(target(), {3});
    run(SegmentedSumProblem<float, float>{*x.set(values), *results});
    EXPECT_TRUE(same_bits(results.get(), {0.0F, detail::bit_cast<float>(0x7FC00000), 0.0F}));
    run(SegmentedScanProblem<float, float>{ScanKind::inclusive, *x, *x});
    const std::vector<float> y = x.get();
    EXPECT_EQ(std::count_if(y.begin(), y.end(), [](float v) { return std::isnan(v); }), n - 1);
    EXPECT_EQ(y[n], 0);
  }
}

// A fused multiply-add would keep the 2⁻²⁴ that rounding the second product drops.
TEST_P(Rows, AProductIsRoundedBeforeItIsAdded) {
  constexpr float above_one = 1 + 0x1p-12F;
  for (const Layout layout : {Layout::right, Layout::left, Layout::strided}) {
    const Array<float, 2> x(target(), {2, 2}, layout), y(target(), {2, 2}, layout);
    const Array<float, 1> results(target(), {2});
    if (run_if(layout != Layout::left,
               DotProblem<float, float>{*x.set({-1, above_one, above_one, -1}),
                                        *y.set({1, above_one, above_one, 1}), *results})) {
      EXPECT_EQ(results.get(), std::vector<float>(2, 0x1p-11F));
    }
  }
}

TEST_P(Segmented, EmptySegmentsAreZero) {
  const Array<float, 2> x(target(), {1, 3});
  const Array<float, 1> results(target(), {3});
  run(SegmentedSumProblem<float, float>{*x.set({1, 2, 4}), *results,
                                        upload_offsets({1, 3, {}, {0, 0, 3, 3}})});
  EXPECT_EQ(results.values(), (std::vector<double>{0, 7, 0}));
  check_all<float>(Cut::segments({0, 0}));
  check_all<float>(Cut::segments({}));
}

TEST_P(Segmented, EveryTypeAroundEveryEdge) {
  check_every_type(Cut::segments({1,   0,   16,  17,   32,   33,   63,    64, 65,    128, 129,
                                  511, 512, 513, 1024, 4096, 4161, 16384, 0,  16385, 2}));
}

TEST_P(Segmented, EveryShortLength) {
  std::vector<int> lengths = {1023, 1024, 1025};
  for (int n = 0; n <= 260; ++n) lengths.push_back(n);
  for (const ScanKind kind : {ScanKind::inclusive, ScanKind::exclusive}) {
    check_scans<float, float>(Cut::segments(lengths), kind);
    check_scans<double, double>(Cut::segments(lengths), kind);
  }
  check_sums<float, float>(Cut::segments(lengths));
  check_sums<double, double>(Cut::segments(lengths));
}

TEST_P(Segmented, SeededLengthsAndLayouts) {
  for (std::uint64_t seed = 0; seed < 18; ++seed) {
    std::vector<int> lengths(seed % 2 == 0 ? 12 : 400);
    for (std::size_t i = 0; i < lengths.size(); ++i)
      lengths[i] =
          static_cast<int>(random_bits(seed, 2 * i) %
                           (2U << random_bits(seed, 2 * i + 1) % (seed % 2 == 0 ? 15 : 7)));
    check_all<float>(Cut::segments(lengths, all_layouts[seed % 6]));
  }
}

TEST_P(LongSegmented, OneLongSegmentAmongManyShort) {
  std::vector<int> lengths(100000, 1);
  lengths[777] = (1 << 20) + (1 << 18) + 5;
  lengths.back() = 1 << 18;
  check_all<float>(Cut::segments(lengths));
}

TEST_P(Segmented, OffsetsOfEveryType) {
  const Array<float, 2> x(target(), {1, 10});
  const Array<float, 1> results(target(), {3});
  const auto check = [&](auto huge) {
    const Array<decltype(huge), 1> offsets(target(), {4}, Layout::strided);
    run(SegmentedSumProblem<float, float>{*x.fill(1), *results.fill(9),
                                          *offsets.set({1, 3, 6, huge})});
    EXPECT_EQ(results.values(), (std::vector<double>{2, 3, 4}));
  };
  check(INT32_MAX);
  check(UINT32_MAX);
  check(std::int64_t{INT64_MAX});
  check(std::uint64_t{UINT64_MAX});
}

// The guard zones around x hold NaNs, so a sum that strays there shows it.
TEST_P(Segmented, OffsetsThatDecreaseOrLeaveXAreClamped) {
  constexpr int n = 70000;
  check_sums<float, float>(
      {1, n, {}, {-5, 3, 2, n + 9, 0, n, 100, 40000, 20000, 69000, INT32_MIN, INT32_MAX}});
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Cut cut{1, n};
    for (Index i = 0; i < 9; ++i)
      cut.offsets.push_back(static_cast<int>(random_bits(seed, i) % (n + 20000)) - 10000);
    check_sums<float, float>(cut);
  }
  // These do not overlap, but the bisection misses the first two.
  check_scans<float, float>({1, n, {}, {0, 30000, n, 0, 0, 0, -1, -1}}, ScanKind::inclusive);
}

TEST_P(Segmented, AScanLeavesWhatNoSegmentCovers) {
  const Array<float, 2> x(target(), {1, 6});
  run(SegmentedScanProblem<float, float>{ScanKind::inclusive, *x.fill(5), *x,
                                         upload_offsets({1, 6, {}, {1, 3, 5}})});
  EXPECT_EQ(x.values(), (std::vector<double>{5, 5, 10, 5, 10, 5}));
}

TEST_P(Segmented, BadArgumentsAreRefusedAndNothingIsWritten) {
  using Sums = SegmentedSumProblem<float, float>;
  using Scans = SegmentedScanProblem<float, float>;
  using Dots = DotProblem<float, float>;
  const Array<float, 2> x(target(), {3, 4}), y(target(), {3, 4});
  const Array<float, 1> results(target(), {3});
  const Offsets two = upload_offsets({1, 4, {}, {0, 1, 4}});
  const Offsets in_y = slice(*y, 0).as<int>();
  x.fill(1);
  y.fill(7);
  results.fill(7);
  constexpr ScanKind kind = ScanKind::inclusive;
  for (const AnyProblem& p : std::vector<AnyProblem>{
           Sums{segment(*x, 0, 2), *results}, Sums{segment(*x, 0, 1), *results, two},
           Sums{*y, slice(transposed(*y), 0)},
           Sums{segment(*x, 0, 1), segment(slice(*y, 0), 0, 3), in_y},
           Scans{kind, *x, block(*y, 0, 0, 3, 3)}, Scans{kind, *x, segment(*y, 0, 2)},
           Scans{kind, block(*y, 0, 0, 3, 3), block(*y, 0, 1, 3, 3)},
           Scans{kind, *x, *y, {}, segment(*results, 0, 2)},
           Scans{kind, segment(*x, 0, 1), segment(*y, 0, 1), in_y},
           Dots{*x, block(*y, 0, 0, 3, 3), *results}, Dots{*x, segment(*y, 0, 2), *results},
           Dots{*x, *y, slice(transposed(*y), 0)}})
    EXPECT_THROW(target().run(p, nullptr), std::invalid_argument) << p.index();
  EXPECT_EQ(y.values(), std::vector<double>(12, 7));
  EXPECT_EQ(results.values(), std::vector<double>(3, 7));
}

}  // namespace
}  // namespace kiln::support
