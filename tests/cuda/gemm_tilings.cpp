// The GEMM cases on every configuration of the Hopper kernel, whichever the selector would pick.

#include "cases/gemm.hpp"
#include "gemm/plan.hpp"

namespace kiln::support {
namespace {

using cuda::Tiling;

class TilingFixture : public GemmFixture {
 protected:
  void SetUp() override {
    GemmFixture::SetUp();
    if (!IsSkipped() && !is_hopper()) GTEST_SKIP() << "these need compute capability 9.0";
  }

  // So few multiprocessors give each block several tiles of a small product.
  void force(const Tiling& tiling, int multiprocessors = 4) {
    switch_to(make_cuda_target(Pose{0, multiprocessors, tiling.variant()}));
  }

  template <class Visit>
  void for_each_tiling(const Visit& visit) {
    for (const Tiling& tiling : cuda::unsplit_tilings()) {
      const cuda::sm90::GemmConfig& config = cuda::sm90::gemm_configs[tiling.config];
      SCOPED_TRACE(testing::Message() << config.rows() << "x" << config.columns << ", swapped "
                                      << tiling.swapped << ", shared " << tiling.shared);
      force(tiling);
      visit(tiling, config);
    }
  }

  // The case with the left operand as a, whether or not the tiling swaps them.
  static Case oriented(Case t, const Tiling& tiling) {
    if (tiling.swapped) {
      std::swap(t.m, t.n);
      std::swap(t.a, t.b);
    }
    return t;
  }

  // Layouts that TMA takes, in turn.
  static Case laid_out(Case t, int turn, const cuda::sm90::GemmConfig& config) {
    if (turn % 2 == 1) t.a = Layout::padded_left;
    if (turn / 2 % 2 == 1 && config.takes_right_across()) t.b = Layout::padded_left;
    t.c = turn % 3 == 0 ? Layout::padded_left : Layout::padded_right;
    return t;
  }
};

KILN_SUITE(GemmTilings, TilingFixture);
KILN_SUITE(LongGemmTilings, TilingFixture);
KILN_SUITE(LargeGemmTilings, WhenAsked<TilingFixture>);

TEST_P(GemmTilings, SeveralTilesToABlock) {
  int turn = 0;
  for_each_tiling([&](const Tiling& tiling, const auto& config) {
    const Case t{2 * config.rows() + 5, 2 * config.columns + 11, 330};
    const Case given = oriented(laid_out(t, turn++, config), tiling);
    tiling.swapped ? check<bfloat16, bfloat16>(given) : check<half, half>(given);
  });
}

TEST_P(GemmTilings, SplitWithAlphaAndBeta) {
  int turn = 0;
  for_each_tiling([&](Tiling tiling, const auto& config) {
    tiling.splits = 3;
    force(tiling);
    Case t = laid_out({config.rows() - 7, config.columns + 2, 450}, turn++, config);
    t.alpha = -0.5;
    t.beta = 2;
    check<half, half>(oriented(t, tiling));
  });
}

// Those blocks have nothing to multiply, and must not run ahead. Racecheck's timing tries this
// best.
TEST_P(GemmTilings, FoursWithTilesOutsideTheProduct) {
  for_each_tiling([&](const Tiling& tiling, const auto& config) {
    if (tiling.shared != Tiling::both) return;
    const Index rows = tiling.swapped ? 5 : config.rows() + 5;
    const Index columns = tiling.swapped ? config.columns + 5 : 5;
    check<half, half>(oriented({rows, columns, 2500}, tiling));
  });
}

TEST_P(LongGemmTilings, AroundEveryTileEdge) {
  int turn = 0;
  for_each_tiling([&](const Tiling& tiling, const auto& config) {
    for (const Index m : {1, config.rows() - 1, config.rows(), config.rows() + 1}) {
      for (const Index n : {1, config.columns - 1, config.columns, config.columns + 1}) {
        ++turn;
        const Case t = laid_out({m, n, 63 + turn % 5}, turn + turn / 16, config);
        check<half, half>(oriented(t, tiling));
      }
    }
  });
}

TEST_P(LongGemmTilings, EveryTypeAndLayoutRoundTheRing) {
  for_each_tiling([&](const Tiling& tiling, const auto& config) {
    for (int turn = 0; turn < 4; ++turn) {
      Case t = laid_out({config.rows() - 3, config.columns + 8, 1350}, turn, config);
      t.c = all_layouts[(tiling.shared + 3 * turn + turn / 2) % 6];
      t.alpha = 0.25;
      t.beta = tiling.swapped ? 0 : -3;
      t = oriented(t, tiling);
      switch ((turn + tiling.shared) % 4) {
        case 0:
          check<half, half>(t);
          break;
        case 1:
          check<half, float>(t);
          break;
        case 2:
          check<bfloat16, bfloat16>(t);
          break;
        default:
          check<bfloat16, float>(t);
      }
    }
  });
}

TEST_P(LongGemmTilings, HardInputs) {
  for_each_tiling([&](Tiling tiling, const auto&) {
    expect_zero_factors_read_nothing();
    expect_partial_sums_in_float();
    tiling.splits = 2;
    force(tiling);
    expect_partial_sums_in_float();
  });
}

TEST_P(LongGemmTilings, WithoutASplitTheBitsDoNotDependOnTheTilingOrOnM) {
  constexpr Index m = 300;
  constexpr Index n = 520;
  constexpr Index k = 1000;
  const auto a_values = random_values<half>(m * k, 1);
  const auto b_values = random_values<half>(n * k, 2);
  const auto product = [&](Index rows, Layout layout) {
    const Array<half, 2> a(target(), {m, k}, layout);
    const Array<half, 2> b(target(), {n, k}, layout);
    const Array<float, 2> c(target(), {rows, n});
    run(GemmProblem<half, float>{block(*a.set(a_values), 0, 0, rows, k),
                                 transposed(*b.set(b_values)), *c});
    return c.get();
  };
  force({});
  const std::vector<float> expected = product(m, Layout::right);
  Index turn = 0;
  for_each_tiling([&](const Tiling&, const auto& config) {
    const Index rows = 1 + 37 * turn++ % m;
    const bool across = config.takes_right_across() && turn % 2 == 0;
    EXPECT_TRUE(same_bits(product(rows, across ? Layout::padded_left : Layout::right),
                          {expected.begin(), expected.begin() + rows * n}));
  });
}

TEST_P(LargeGemmTilings, OutputPastTwoToThe31) {
  for_each_tiling([&](const Tiling& tiling, const auto&) {
    if (tiling.shared != tiling.config % 3) return;
    force(tiling, 0);
    expect_output_past_two_to_the_31();
  });
}

}  // namespace
}  // namespace kiln::support
