// The GEMM cases on every configuration of the device's kernel, whichever the selector would pick.

#include "gemm/tilings.hpp"

#include "gemm/fixture.hpp"

namespace kiln::support {
namespace {

using cuda::Tiling;

template <class Problem>
cuda::GemmShape shape_of(const Problem& /*other*/) {
  throw std::logic_error("only a GEMM has tilings");
}
template <class In, class Out>
cuda::GemmShape shape_of(const GemmProblem<In, Out>& p) {
  return cuda::gemm_shape(p);
}

class TilingFixture : public GemmFixture {
 protected:
  // So few multiprocessors give each block several tiles of a small product.
  void force(const Tiling& tiling, int multiprocessors = 4) {
    const auto replan = [tiling](const AnyProblem& problem, const cuda::Plan& own) {
      const auto shape = std::visit([](const auto& p) { return shape_of(p); }, problem);
      const cuda::Plan plan =
          cuda::plan_tiling(shape, *own.parameters<cuda::GemmLaunch>().kernel, tiling);
      if (!plan) throw std::runtime_error(std::string(plan.reason()));
      return plan;
    };
    switch_to(make_cuda_target(Pose{target().capability(), multiprocessors, replan}));
  }

  template <class Visit>
  void for_each_tiling(const Visit& visit) {
    for (const Tiling& tiling : cuda::unsplit_tilings(target().capability())) {
      SCOPED_TRACE(testing::Message()
                   << tiling.rows() << "x" << tiling.columns() << ", swapped " << tiling.swapped
                   << ", shared " << tiling.shared << ", kind " << tiling.kind);
      force(tiling);
      visit(tiling);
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
  static Case laid_out(Case t, int turn, const Tiling& tiling) {
    if (turn % 2 == 1) t.a = Layout::padded_left;
    if (turn / 2 % 2 == 1 && tiling.takes_mn_major_b()) t.b = Layout::padded_left;
    t.c = turn % 3 == 0 ? Layout::padded_left : Layout::padded_right;
    return t;
  }
};

// Short cases for each of Blackwell's mechanisms, in which the model's planted faults must show.
class BlackwellFixture : public TilingFixture {
 protected:
  void check_tilings(Tiling::Kind kind, bool in_clusters) {
    if (!is_blackwell()) GTEST_SKIP() << "these need compute capability 10.x";
    for_each_tiling([&](const Tiling& tiling) {
      if (tiling.kind != kind || (tiling.shared != Tiling::nothing) != in_clusters ||
          tiling.swapped || tiling.columns() != 128)
        return;
      // With one step, the products can run several tiles ahead of the stores.
      for (const Index k : {328, 24}) check<half, half>({6 * 128 + 8, 4 * 128 - 8, k});
    });
  }
};

KILN_SUITE(BlackwellGemm, BlackwellFixture);

TEST_P(BlackwellGemm, SingleBlocks) { check_tilings(Tiling::persistent, false); }
TEST_P(BlackwellGemm, Multicast) { check_tilings(Tiling::persistent, true); }
TEST_P(BlackwellGemm, Pairs) { check_tilings(Tiling::cta_pair, true); }

KILN_SUITE(GemmTilings, TilingFixture);
KILN_SUITE(LongGemmTilings, TilingFixture);
KILN_SUITE(LargeGemmTilings, WhenAsked<TilingFixture>);

TEST_P(GemmTilings, SeveralTilesToABlock) {
  int turn = 0;
  for_each_tiling([&](const Tiling& tiling) {
    const Case t{2 * tiling.rows() + 5, 2 * tiling.columns() + 11, 330};
    const Case given = oriented(laid_out(t, turn++, tiling), tiling);
    tiling.swapped ? check<bfloat16, bfloat16>(given) : check<half, half>(given);
  });
}

// A block can then run several tiles ahead of its stores.
TEST_P(GemmTilings, ManyTilesOfOneStepToABlock) {
  for_each_tiling([&](const Tiling& tiling) {
    check<half, float>(oriented({5 * tiling.rows() - 9, 4 * tiling.columns() - 3, 24}, tiling));
  });
}

TEST_P(GemmTilings, SplitWithAlphaAndBeta) {
  int turn = 0;
  for_each_tiling([&](Tiling tiling) {
    tiling.splits = 3;
    force(tiling);
    Case t = laid_out({tiling.rows() - 7, tiling.columns() + 2, 450}, turn++, tiling);
    t.alpha = -0.5;
    t.beta = 2;
    check<half, half>(oriented(t, tiling));
  });
}

// Those blocks have nothing to multiply, and must not run ahead. Racecheck's timing tries this
// best.
TEST_P(GemmTilings, FoursWithTilesOutsideTheProduct) {
  if (!has_own_tiles()) GTEST_SKIP() << "its blocks form no clusters";
  for_each_tiling([&](const Tiling& tiling) {
    if (tiling.shared != Tiling::both) return;
    const Index rows = tiling.swapped ? 5 : tiling.rows() + 5;
    const Index columns = tiling.swapped ? tiling.columns() + 5 : 5;
    check<half, half>(oriented({rows, columns, 2500}, tiling));
  });
}

// Some of a cluster's blocks have no k left, and the last fragments no owner.
TEST_P(GemmTilings, EverySizeOfClusterForASplit) {
  if (target().capability() != 90) GTEST_SKIP() << "it splits in no clusters";
  int turn = 0;
  for_each_tiling([&](Tiling tiling) {
    if (!tiling.splits_in_clusters()) return;
    for (tiling.splits = tiling.swapped ? 2 : 5; tiling.splits <= cuda::largest_cluster;
         tiling.splits += 3) {
      force(tiling);
      const Case t = laid_out({tiling.rows() + 3, tiling.columns() - 5, 530}, turn++, tiling);
      check<bfloat16, float>(oriented(t, tiling));
    }
  });
}

TEST_P(GemmTilings, DirectKernelsReadEveryLayoutAndPitch) {
  if (target().capability() != 90) GTEST_SKIP() << "it has none";
  int turn = 0;
  for_each_tiling([&](const Tiling& tiling) {
    if (tiling.kind != Tiling::direct) return;
    for (const Layout layout : all_layouts) {
      Case t{tiling.rows() + 1 + turn % 7, tiling.columns() + 1 + turn % 5, 131 + 97 * (turn % 8)};
      t.a = layout;
      t.b = all_layouts[(turn + turn / 6) % 6];
      t.c = all_layouts[(turn / 2 + turn / 12) % 6];
      ++turn;
      check<half, half>(oriented(t, tiling));
    }
  });
}

TEST_P(LongGemmTilings, AroundEveryTileEdge) {
  int turn = 0;
  for_each_tiling([&](const Tiling& tiling) {
    for (const Index m : {1, tiling.rows() - 1, tiling.rows(), tiling.rows() + 1}) {
      for (const Index n : {1, tiling.columns() - 1, tiling.columns(), tiling.columns() + 1}) {
        ++turn;
        const Case t = laid_out({m, n, 63 + turn % 5}, turn + turn / 16, tiling);
        check<half, half>(oriented(t, tiling));
      }
    }
  });
}

TEST_P(LongGemmTilings, EveryTypeAndLayoutRoundTheRing) {
  for_each_tiling([&](const Tiling& tiling) {
    const int shift = is_blackwell() || tiling.kind != Tiling::persistent
                          ? tiling.config / 4 + tiling.config
                          : tiling.shared;
    for (int turn = 0; turn < 4; ++turn) {
      Case t = laid_out({tiling.rows() - 3, tiling.columns() + 8, 1350}, turn, tiling);
      t.c = all_layouts[(shift + 3 * turn + turn / 2) % 6];
      t.alpha = 0.25;
      t.beta = tiling.swapped ? 0 : -3;
      t = oriented(t, tiling);
      switch ((turn + shift) % 4) {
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
  for_each_tiling([&](Tiling tiling) {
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
  force(cuda::unsplit_tilings(target().capability()).front());
  const std::vector<float> expected = product(m, Layout::right);
  Index turn = 0;
  for_each_tiling([&](const Tiling& tiling) {
    const Index rows = 1 + 37 * turn++ % m;
    const bool across = tiling.takes_mn_major_b() && turn % 2 == 0;
    EXPECT_TRUE(same_bits(product(rows, across ? Layout::padded_left : Layout::right),
                          {expected.begin(), expected.begin() + rows * n}));
  });
}

TEST_P(LargeGemmTilings, OutputPastTwoToThe31) {
  for_each_tiling([&](const Tiling& tiling) {
    if (tiling.kind != Tiling::multistage && tiling.shared != tiling.config % 3) return;
    force(tiling, 0);
    expect_output_past_two_to_the_31();
  });
}

}  // namespace
}  // namespace kiln::support
