// The host's side of the factorisation by residues: its arithmetic, its memory and its choice.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>
#include <set>

#include "cholesky/residues/scratch.hpp"
#include "support/random.hpp"

namespace kiln::cuda::residues {
namespace {

using support::random_bits;

TEST(Residues, EveryIntegerSplitsIntoSignedBytes) {
  for (int which = 0; which < most_moduli; ++which) {
    const Splitter split(which);
    for (int trial = 0; trial < 20000; ++trial) {
      const std::int64_t extremes[] = {INT64_MIN, INT64_MAX, 0, -1};
      const std::int64_t x =
          trial < 4 ? extremes[trial]
                    : static_cast<std::int64_t>(random_bits(which, trial)) >> trial % 64;
      const auto residue = static_cast<std::int8_t>(split(x));
      ASSERT_EQ((x % modulus(which) - residue) % modulus(which), 0) << x;
      ASSERT_LE(std::abs(residue), modulus(which) / 2) << x;
    }
  }
}

TEST(Residues, TheDeepestSumsReduce) {
  for (int which = 0; which < most_moduli; ++which) {
    const std::int64_t p = modulus(which);
    const std::int64_t largest = p / 2 * (p / 2) * greatest_depth;
    for (int trial = 0; trial < 20000; ++trial) {
      const std::int64_t inside =
          trial < 600 ? trial / 2 : static_cast<std::int64_t>(random_bits(which, trial) % largest);
      const std::int64_t sum = (trial % 2 == 0 ? 1 : -1) * (largest - inside);
      ASSERT_EQ(Reducer(which)(static_cast<int>(sum)), (sum % p + p) % p) << sum;
    }
  }
}

// The rows are parallel or opposed in some trials, which takes their product to the limit.
template <int Moduli>
void expect_exact_products() {
  constexpr Rebuilder<Moduli> rebuilder;
  for (int trial = 0; trial < 3000; ++trial) {
    const int depth = 1 + trial % 40;
    std::vector<std::int64_t> rows[2];
    for (int side = 0; side < 2; ++side) {
      const int seed = trial % 3 == 0 ? trial : 2 * trial + side;
      const auto entry = [&](int k) {
        return std::ldexp(support::random_normal(seed, k), trial % 900 - 450);
      };
      double square = 0;
      for (int k = 0; k < depth; ++k) square += entry(k) * entry(k);
      const double scale = scale_for_row(square, Moduli);
      const double share = square * scale * scale / largest_square(Moduli);
      ASSERT_TRUE(0.24 < share && share <= 0.99) << share;
      for (int k = 0; k < depth; ++k)
        rows[side].push_back(std::llrint(entry(k) * scale) *
                             (side == 1 && trial % 2 == 0 ? -1 : 1));
    }
    __int128 exact = 0;
    for (int k = 0; k < depth; ++k) exact += static_cast<__int128>(rows[0][k]) * rows[1][k];
    std::uint32_t residues[Moduli];
    for (int which = 0; which < Moduli; ++which) {
      const Splitter split(which);
      int sum = 0;
      for (int k = 0; k < depth; ++k)
        sum += static_cast<std::int8_t>(split(rows[0][k])) *
               static_cast<std::int8_t>(split(rows[1][k]));
      residues[which] = Reducer(which)(sum);
    }
    // What rounding leaves of the product is found too.
    const auto rounded = static_cast<double>(exact);
    ASSERT_NEAR(rebuilder.subtract(rounded, residues),
                static_cast<double>(static_cast<__int128>(rounded) - exact),
                0x1p-74 * largest_square(Moduli))
        << trial;
  }
}

TEST(Residues, ASquareThatCancelsLeavesExactlyZero) {
  constexpr Rebuilder<fewest_moduli> rebuilder;
  for (int root = 1; root < 2000; ++root) {
    const double x = root * scale_for_row(root * root, fewest_moduli);
    std::uint32_t residues[fewest_moduli];
    for (int which = 0; which < fewest_moduli; ++which) {
      const auto byte = static_cast<std::int8_t>(Splitter(which)(std::llrint(x)));
      residues[which] = Reducer(which)(byte * byte);
    }
    ASSERT_EQ(rebuilder.subtract(x * x, residues), 0) << root;
  }
}

TEST(Residues, InnerProductsComeBackWhole) {
  expect_exact_products<fewest_moduli>();
  expect_exact_products<most_moduli>();
}

TEST(Residues, NoTileIsOverwrittenWhileItIsNeeded) {
  for (const Index n : {257, 700, 1024, 3900, 4097, 5000, 9300}) {
    const Scratch scratch(n);
    std::vector<std::pair<int, int>> holder(scratch.tiles() * scratch.tiles() / 4);
    for (Panel panel = scratch.panel(0); panel.rows > 0; panel = scratch.panel(panel.end())) {
      std::set<std::pair<int, int>> blocks;
      for (int number = 0; number < panel.blocks(); ++number) {
        const auto [row, column] = panel.block(number);
        ASSERT_TRUE(panel.first <= column && column < panel.end() && column <= row &&
                    row < scratch.tiles());
        ASSERT_TRUE(blocks.insert({row, column}).second);
      }
      for (int row = panel.first; row < scratch.tiles(); ++row) {
        ASSERT_EQ(blocks.count({row / 2 * 2, std::min(row, panel.end() - 1) / 2 * 2}), 1U);
        for (int k = 0; k < panel.first; ++k)
          ASSERT_EQ(holder.at(scratch.slot(row, k)), std::pair(row, k)) << n;
      }
      for (int row = panel.end(); row < scratch.tiles(); ++row) {
        for (int k = panel.first; k < panel.end(); ++k) holder.at(scratch.slot(row, k)) = {row, k};
      }
    }
  }
}

TEST(Residues, TakeLargeDoublesUnlessToldNotTo) {
  const auto kernel = [](const CholeskyShape& shape, int capability = 90) {
    return select_cholesky(shape, {capability, 132}).kernel;
  };
  const std::string_view tiles = "kiln::cuda::sm90::cholesky_tiles";
  EXPECT_EQ(kernel({1, 16384, 8}), "kiln::cuda::sm90::cholesky_residues");
  EXPECT_EQ(kernel({3, 131072, 8, Accuracy::fast}, 100), "kiln::cuda::sm100::cholesky_residues");
  EXPECT_EQ(kernel({1, 4096, 8}), tiles);
  EXPECT_EQ(kernel({1, 131073, 8}), tiles);
  EXPECT_EQ(kernel({1, 16384, 4}), tiles);
  EXPECT_EQ(kernel({1, 16384, 8, Accuracy::native}), tiles);
  EXPECT_EQ(kernel({2, 16384, 8, Accuracy::full, false, true}), tiles);
  EXPECT_LT(Scratch(32768).bytes(), 0.57 * 32768 * 32768 * 8);
}

}  // namespace
}  // namespace kiln::cuda::residues
