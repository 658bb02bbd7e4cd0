// What checkpoints bring: global scales, tiled block scales, shared matrices, unquantised vectors.

#include "gemv/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Checkpoint, GemvFixture);

TEST_P(Checkpoint, EveryVectorInBothLayoutsAroundEveryEdge) {
  for_each_vector([&](auto types) {
    using X = typename decltype(types)::Input;
    for (const bool tiles : {false, true}) {
      for (const Index k : {16, 32, 80, 528, 1056, 1088, 2064, 4160, 4192})
        check_random<float, X>(with_tiles({2, 7, k}, tiles));
      for (const Index m : {1, 31, 33, 127, 128, 129, 161, 290})
        check_random<float, X>(with_tiles({2, m, 96}, tiles));
      check_random<float, X>(with_tiles({2, 161, 1088}, tiles));
    }
  });
  for (const Index k : {2080, 2112}) {
    check_random<half, half>({3, 37, k});
    check_random<bfloat16, bfloat16>(with_tiles({3, 37, k}));
  }
}

TEST_P(Checkpoint, EachOperandHasItsOwnLayout) {
  for (const bool on_matrix : {true, false}) {
    Operands o{131, 3, 160};
    (on_matrix ? o.a_tiled : o.x_tiled) = true;
    check_random<float>(o);
  }
}

TEST_P(Checkpoint, EveryLayoutOfTheViews) {
  for (const Layout layout : all_layouts) {
    check_random<float>(with_tiles({3, 21, 160}), layout, layout);
    check_random<float, half>({3, 21, 160}, layout, layout);
  }
}

TEST_P(Checkpoint, ThePaddingOfTilesIsIgnored) {
  for_each_vector([&](auto types) {
    EXPECT_EQ((gemv<float, typename decltype(types)::Input>(with_tiles({1, 5, 80}))),
              std::vector<float>(5, 80));
  });
}

TEST_P(Checkpoint, TheGlobalScaleComesBeforeTheRoundingToHalf) {
  Operands o{1, 1, 16, Bytes(8, 0x77), {0x7E}, Bytes(8, 0x77), {0x7E}};
  o.a_global = {{0x1p-14F}};
  EXPECT_EQ(value_of(gemv<half>(o)[0]), 7056);
}

TEST_P(Checkpoint, GlobalScalesThatCancelDoNotOverflow) {
  Operands o{1, 1, 16};
  o.a_global = {{0x1p-127F}};
  o.x_global = {{0x1p127F}};
  EXPECT_EQ(gemv(o)[0], 16);
}

TEST_P(Checkpoint, FusedMatricesHaveAGlobalScaleForEachRow) {
  Operands o{1, 2, 16};
  o.a_global = {{1, 0.5F}, {1, 2}};
  EXPECT_EQ(gemv(o), (std::vector<float>{16, 8}));
  o.a_global.divides = true;
  EXPECT_EQ(gemv(o), (std::vector<float>{16, 32}));
}

TEST_P(Checkpoint, GlobalScalesOfEveryShapeOnOwnAndSharedMatrices) {
  constexpr Index batch = 3;
  constexpr Index m = 37;
  for (const std::array<Index, 2> extents :
       {std::array<Index, 2>{0, 0}, {1, 1}, {batch, 1}, {1, m}, {batch, m}}) {
    for (const int form : {0, 1, 2, 3}) {
      Operands o = with_tiles({batch, m, 96}, form == 1 || form == 2);
      const bool divides = form % 2 == 1;
      o.shared = form >= 2;
      o.a_global = {random_values<float>(batch * m, 6), extents, divides};
      o.x_global = {random_values<float>(batch, 7), {1, extents[0]}, !divides};
      if (extents[0] == 0) o.x_global.extents = {};
      check_random<float>(o);
      check_random<float, bfloat16>(o);
    }
  }
}

TEST_P(Checkpoint, EveryValueAndScaleCodeAgainstAnUnquantisedVector) {
  for (const Index k : {16, 32, 1088}) {
    Operands o{1, Index{256} * 16, k};
    for (Index row = 0; row < o.m; ++row) {
      std::fill_n(&o.a_values[row * k / 2], k / 2, 0x11 * (row % 16));
      std::fill_n(&o.a_scales[row * k / 16], k / 16, row / 16);
    }
    for_each_vector([&](auto types) {
      const std::vector<float> y = gemv<float, typename decltype(types)::Input>(o);
      for (unsigned row = 0; row < y.size(); ++row) {
        const double expected =
            static_cast<double>(k) * e2m1_value(row % 16) * e4m3_value(row / 16);
        ASSERT_TRUE(std::isnan(expected) ? std::isnan(y[row]) : y[row] == expected) << row;
      }
    });
  }
}

TEST_P(Checkpoint, AnInfinityInAVectorReachesOnlyItsOwnMember) {
  Operands o{2, 5, 64};
  o.x[63] = HUGE_VAL;
  std::vector<float> expected(10, 64);
  std::fill_n(expected.begin(), 5, HUGE_VALF);
  EXPECT_EQ((gemv<float, half>(o)), expected);
  EXPECT_EQ((gemv<float, bfloat16>(o)), expected);
  EXPECT_EQ((gemv<float, float>(o)), expected);
}

TEST_P(Checkpoint, EmptyExtents) {
  for_each_vector([&](auto types) {
    using X = typename decltype(types)::Input;
    EXPECT_EQ((gemv<float, X>(with_tiles({2, 3, 0}))), std::vector<float>(6, 0));
    EXPECT_TRUE((gemv<float, X>(with_tiles({0, 3, 16})).empty()));
    EXPECT_TRUE((gemv<float, X>(with_tiles({2, 0, 16})).empty()));
  });
}

// The exact result is just above a tie of half, and the nearest float is that tie.
TEST_P(Checkpoint, AResultIsRoundedOnce) {
  const Array<std::uint8_t, 3> values(target(), {1, 1, 8});
  const Array<std::uint8_t, 3> scales(target(), {1, 1, 1});
  const Array<half, 2> x(target(), {1, 16});
  const Array<half, 2> y(target(), {1, 1});
  values.set({3, 0, 0, 0, 0, 0, 0, 0});
  run(WeightGemvProblem<half, half>{
      {*values, *scales.set({0x38}), {{0x1.56d556p-1F}}}, *x.fill(1), *y});
  EXPECT_EQ(y.values()[0], 1 + 5 * 0x1p-10);
}

}  // namespace
}  // namespace kiln::support
