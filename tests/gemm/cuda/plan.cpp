// GEMM's selector, plan and schedule are pure functions, so these need no GPU.

#include <gtest/gtest.h>

#include <climits>
#include <kiln/cuda/cuda.hpp>
#include <map>

#include "cuda/devices.hpp"
#include "gemm/mainloop/schedule.hpp"
#include "gemm/tilings.hpp"
#include "support/random.hpp"

namespace kiln::cuda {
namespace {

GemmShape row_major_gemm(Index m, Index n, Index k) {
  return {m, n, k, 2, {2 * k, 1, 0}, {2 * k, 1, 0}};
}

GemmShape column_major_gemm(Index m, Index n, Index k) {
  return {m, n, k, 2, {2, m, 0}, {2, n, 0}};
}

std::string_view short_name(const GemmShape& shape, const Device& device = h100) {
  const std::string_view kernel = select_gemm(shape, device).kernel;
  return kernel.substr(kernel.find('_') + 1);
}

// From 1 to 2^bits, evenly in the logarithm.
Index random_extent(std::uint64_t seed, Index i, int bits) {
  const std::uint64_t random = support::random_bits(seed, i);
  return 1 + static_cast<Index>((random >> 8) % (std::uint64_t{2} << random % bits));
}

TEST(Selectors, GemmTilesFollowTheShapeAndTheDevice) {
  EXPECT_EQ(short_name(row_major_gemm(30, 28672, 4096)), "64x112_paired");
  EXPECT_EQ(short_name(row_major_gemm(101, 28672, 4096)), "128x112_paired");
  EXPECT_EQ(short_name(row_major_gemm(170, 28672, 4096)), "192x112_paired");
  EXPECT_EQ(short_name(row_major_gemm(980, 28672, 4096)), "128x248_swapped_paired");
  EXPECT_EQ(short_name(row_major_gemm(8192, 28672, 4096)), "128x256_paired");
  EXPECT_EQ(short_name(row_major_gemm(1016, 1016, 1000)), "128x80_quad");
  EXPECT_EQ(short_name(row_major_gemm(256, 256, 16384)), "64x64_split");
  EXPECT_EQ(short_name(row_major_gemm(256, 256, 16392)), "64x128_paired_split");
  EXPECT_EQ(short_name(column_major_gemm(32, 28672, 4096)), "64x256_paired");
  EXPECT_EQ(short_name(row_major_gemm(101, 28672, 4096), {90, 114}), "128x112_swapped_paired");
}

TEST(Selectors, BlackwellGemmIsNarrowForSmallMAndWideForLarge) {
  EXPECT_EQ(short_name(row_major_gemm(8, 18944, 4096), b200), "128x16_swapped");
  EXPECT_EQ(short_name(row_major_gemm(8192, 28672, 4096), b200), "128x256_multicast");
  EXPECT_NE(short_name(row_major_gemm(256, 256, 16384), b200).find("_split"),
            std::string_view::npos);
}

TEST(Selectors, GemmPacksWhatTmaCannotRead) {
  const auto packs = [](const auto& change) {
    GemmShape shape = row_major_gemm(64, 64, 64);
    change(shape);
    return short_name(shape, b200).find("_packed") != std::string_view::npos;
  };
  EXPECT_FALSE(packs([](GemmShape& s) { s.a.row_bytes += 16; }));
  EXPECT_FALSE(packs([](GemmShape& s) { s.b = {2, 72, 16}; }));
  EXPECT_TRUE(packs([](GemmShape& s) { s.b = {2, 65, 0}; }));
  EXPECT_TRUE(packs([](GemmShape& s) { s.a.row_bytes += 2; }));
  EXPECT_TRUE(packs([](GemmShape& s) { s.a.row_bytes = 0; }));
  EXPECT_TRUE(packs([](GemmShape& s) { s.b.address = 8; }));
  EXPECT_TRUE(packs([](GemmShape& s) { s.b.k_stride = 64; }));
}

TEST(Selectors, SmallGemmsTakeOneLaunchWhateverTheirPitch) {
  for (const auto make : {row_major_gemm, column_major_gemm}) {
    for (const Index n : {3, 17, 64, 100, 129, 256, 333}) {
      const std::string_view name = short_name(make(n, n, n));
      EXPECT_NE(name.find(n % 8 == 0 ? "_short" : "_direct"), std::string_view::npos) << name;
      EXPECT_EQ(name.find("_packed"), std::string_view::npos) << name;
    }
  }
  EXPECT_NE(short_name(row_major_gemm(4095, 4095, 4095)).find("_packed"), std::string_view::npos);
}

TEST(Selectors, GemmDeclinesWhatItCannotServe) {
  for (const GemmShape& shape :
       {row_major_gemm(64, 64, 0), row_major_gemm(Index{1} << 31, 64, 64),
        row_major_gemm(1 << 24, 1 << 24, 64), row_major_gemm(2, 2, (1 << 24) + 1)}) {
    EXPECT_FALSE(select_gemm(shape, h100)) << shape.m << " x " << shape.k;
  }
  EXPECT_TRUE(select_gemm(row_major_gemm(2, 2, 1 << 24), h100));
}

TEST(GemmPlan, EveryChoiceHasAKernelAndNeedsUnder64MiB) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const auto make = seed % 2 == 0 ? row_major_gemm : column_major_gemm;
    const Index multiple = seed % 4 < 2 ? 1 : 8;
    const GemmShape shape =
        make(multiple * random_extent(seed, 0, 16), multiple * random_extent(seed, 1, 16),
             multiple * random_extent(seed, 2, 20));
    for (const int capability : {80, 86, 90, 100}) {
      const auto operand = [&](const GemmOperand& given, Index rows) {
        return Strided<const half, 2>{
            nullptr, {rows, shape.k}, {given.row_bytes / 2, given.k_stride}};
      };
      const GemmProblem<half, half> p{operand(shape.a, shape.m),
                                      transposed(operand(shape.b, shape.n)),
                                      {nullptr, {shape.m, shape.n}}};
      Device device{capability, static_cast<int>(random_extent(seed, 3, 8))};
      device.is_checked = seed % 3 != 0;
      const auto chosen = table<ops::Gemm>().select(p, device);
      ASSERT_TRUE(chosen) << seed;
      const Tiling tiling = chosen.plan.parameters<GemmLaunch>().tiling;
      EXPECT_TRUE(GemmPlan(gemm_shape(p), tiling.kind == Tiling::direct).allows(tiling)) << seed;
      EXPECT_GT(tiling.rows(), 0) << seed;
      EXPECT_LT(chosen.plan.workspace_bytes(), 64U << 20) << seed;
    }
  }
}

TEST(GemmPlan, TheScheduleCoversEveryStepOfEveryTileOnce) {
  std::vector<Tiling> tilings = unsplit_tilings(90);
  for (const int capability : {80, 100}) {
    for (const Tiling& tiling : unsplit_tilings(capability)) tilings.push_back(tiling);
  }
  for (std::uint64_t seed = 0; seed < 3 * tilings.size(); ++seed) {
    Tiling tiling = tilings[seed % tilings.size()];
    tiling.splits = static_cast<int>(1 + seed / tilings.size());
    const auto rows = static_cast<Index>(1 + support::random_bits(seed, 0) % 6000);
    const auto columns = static_cast<Index>(1 + support::random_bits(seed, 1) % 6000);
    const Index k = 128 + random_extent(seed, 2, 10);
    const GemmSchedule schedule(rows, columns, k, tiling);

    std::map<std::pair<int, int>, int> steps_done;
    for (int job = 0; job < schedule.jobs(); ++job) {
      for (int rank = 0; rank < schedule.cluster(); ++rank) {
        const GemmTask task = schedule.task(job, rank);
        ASSERT_LT(first_row_to_load(task.row, tiling.rows(), static_cast<int>(rows)), rows);
        ASSERT_LT(first_row_to_load(task.column, tiling.columns(), static_cast<int>(columns)),
                  columns);
        if (Index{task.row} * tiling.rows() >= rows ||
            Index{task.column} * tiling.columns() >= columns) {
          ASSERT_GT(rank, 0);
          continue;
        }
        int& done = steps_done[{task.row, task.column}];
        ASSERT_EQ(task.first_step, done) << seed;
        ASSERT_GT(task.steps, 0);
        done += task.steps;
      }
    }
    ASSERT_EQ(steps_done.size(),
              detail::ceil_div(rows, tiling.rows()) * detail::ceil_div(columns, tiling.columns()));
    for (const auto& tile : steps_done) ASSERT_EQ(tile.second, detail::ceil_div(k, gemm_step));
  }
}

TEST(GemmPlan, DivisorsAreExactUpToTheLargestInt) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const auto value = static_cast<int>(random_extent(seed, 0, 30));
    const int multiple = INT_MAX / value * value;
    for (const int number : {0, value - 1, value, multiple - 1, multiple, INT_MAX}) {
      int remainder = number;
      ASSERT_EQ(Divisor(value).divide(remainder), number / value);
      ASSERT_EQ(remainder, number % value);
    }
  }
}

}  // namespace
}  // namespace kiln::cuda
