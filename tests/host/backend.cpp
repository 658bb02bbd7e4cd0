// The host backend's conversions, and its plans for any number of threads.

#include <gtest/gtest.h>

#include <cmath>

#include "cholesky/plan.hpp"
#include "gemm/plan.hpp"
#include "sum/microkernels.hpp"
#include "support/random.hpp"

namespace kiln::support {
namespace {

template <class T>
void expect_every_code_converts(Simd simd) {
  std::vector<T> codes(1 << 16);
  for (std::size_t i = 0; i < codes.size(); ++i) codes[i].bits = static_cast<std::uint16_t>(i);
  const auto& conversions = host::get<host::ConversionMicrokernels<T>>(
      host::built_for<host::SumFamily>(host::resolve(simd)));
  std::vector<float> wide(codes.size());
  conversions.widen(row_major(codes.data(), codes.size()), wide.data());
  Index wrong = 0;
  const auto compare = [&](float got, float expected) {
    const bool same = got == expected && std::signbit(got) == std::signbit(expected);
    wrong += same || (std::isnan(got) && std::isnan(expected)) ? 0 : 1;
  };
  for (std::size_t i = 0; i < codes.size(); ++i) compare(wide[i], static_cast<float>(codes[i]));
  // Halfway to the next code is a tie.
  for (std::size_t i = 0; i + 1 < wide.size(); ++i) wide[i] = wide[i] / 2 + wide[i + 1] / 2;
  conversions.narrow(wide.data(), row_major(codes.data(), codes.size()));
  for (std::size_t i = 0; i < codes.size(); ++i)
    compare(static_cast<float>(codes[i]), static_cast<float>(T(wide[i])));
  EXPECT_EQ(wrong, 0);
}

TEST(HostConversions, AgreeWithTheScalarOnesOnEveryCode) {
  for (const Simd form : {Simd::avx512, Simd::avx2, Simd::neon, Simd::plain}) {
    SCOPED_TRACE(host::name_of(form));
    expect_every_code_converts<half>(form);
    expect_every_code_converts<bfloat16>(form);
  }
}

TEST(HostMicrokernels, EachInstructionSetHasItsOwnVectors) {
  for (const auto& [simd, lanes] :
       {std::pair{Simd::avx512, 16}, {Simd::avx2, 8}, {Simd::neon, 8}, {Simd::plain, 4}}) {
    if (host::resolve(simd) != simd) continue;
    EXPECT_EQ(host::lane_microkernels<float>({1, simd}).lanes(), lanes);
  }
}

// Spread evenly over the powers of two up to 2^bits.
Index seeded_extent(std::uint64_t seed, Index draw, int bits) {
  const std::uint64_t limit = std::uint64_t{2} << random_bits(seed, 2 * draw) % bits;
  return static_cast<Index>(1 + random_bits(seed, 2 * draw + 1) % limit);
}

TEST(HostPlans, BorrowLessThanTheInputWithAnyNumberOfThreads) {
  const auto check = [](auto zero, std::uint64_t seed) {
    using T = decltype(zero);
    const Index threads = seeded_extent(seed, 0, 9);
    const Index m = seeded_extent(seed, 1, 13);
    const Index n = seeded_extent(seed, 2, 13);
    const Index k = seeded_extent(seed, 3, 14);
    SCOPED_TRACE(testing::Message() << threads << " threads, " << m << ", " << n << ", " << k);
    const auto expect_within = [&](const host::ThreadPlan& thread_plan, Index input_bytes) {
      EXPECT_LT(static_cast<Index>(thread_plan.borrowed_bytes()), input_bytes);
      EXPECT_TRUE(thread_plan.teams >= 1 && thread_plan.teams <= threads);
    };
    const Index operands = (m + n) * k * Index{sizeof(T) == 4 ? 2 : 8};
    const host::Tiling tiling = host::best_tiling<T, T>(threads, 1, m, n, operands);
    EXPECT_GE(tiling.thread_plan.work_bytes, host::tile_work_bytes<T>(tiling.rows, tiling.columns));
    EXPECT_GT(tiling.rows * tiling.columns, 0);
    expect_within(tiling.thread_plan, operands);
    if (m <= std::min(n, host::thin_rows))
      expect_within(host::thin_tiling<T>(threads, 1, m, n, k, operands).thread_plan, operands);
    for (const Index lanes : {4, 8, 16}) {
      if (lanes * sizeof(T) <= host::line_bytes)
        expect_within(host::plan_cholesky<T>(threads, lanes, m, n).thread_plan,
                      m * n * n * Index{sizeof(T)});
    }
  };
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    check(0.0F, seed);
    check(0.0, seed);
  }
}

}  // namespace
}  // namespace kiln::support
