// The host backend's conversions, and its plans for any number of threads.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "cholesky/plan.hpp"
#include "gemm/plan.hpp"
#include "sum/microkernels.hpp"
#include "support/random.hpp"

namespace kiln {

// Runs any number of teams one after another, last first.
struct PosedThreads {
  using execution_space = PosedThreads;
};

template <>
const dispatch::HostSpace& dispatch::host_space<PosedThreads>() {
  static const HostSpace space{
      "posed", nullptr,
      // NOLINTNEXTLINE(performance-unnecessary-value-param): the type is HostSpace's.
      [](const void*, const char*, Index teams, SoloBody body) {
        while (teams > 0) body(--teams);
      },
      nullptr,
      [](const void*, Workspace*, Workspace::Part, std::size_t bytes) -> std::shared_ptr<void> {
        const auto memory = std::make_shared<std::vector<char>>(bytes, '\xff');
        return {memory, memory->data()};
      }};
  return space;
}

}  // namespace kiln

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

// The number of threads decides how a step's rows and tiles are cut.
template <class T>
void expect_one_factor(Index n, Simd simd) {
  std::vector<T> a(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j)
      a[i * n + j] = a[j * n + i] = i == j ? T(n) : T(random_bits(n, i * n + j) % 1024) / 1024;
  }
  const auto factor = [&](int threads, bool by_rows, int bad_pivot = 0) {
    std::vector<T> l(n * n), rows(n * n);
    int info = -1;
    const Strided<T, 3> to{l.data(), {1, n, n}, {n * n, by_rows ? n : 1, by_rows ? 1 : n}};
    const CholeskyProblem<T> problem{row_major(a.data(), 1, n, n), to, row_major(&info, 1)};
    const PosedThreads exec;
    const dispatch::Threads posed(exec);
    const host::Queue queue{posed, nullptr, {threads, host::resolve(simd)}};
    const auto chosen = host::table<ops::Cholesky>().select(problem, queue.device);
    chosen.row->launch(problem, chosen.plan, queue);
    EXPECT_EQ(info, bad_pivot);
    for (Index at = 0; at < n * n; ++at) rows[at] = to(0, at / n, at % n);
    return rows;
  };
  const std::vector<T> l = factor(1, true);
  for (Index j = 0; j < n; ++j) {
    const T* const last = &l[(n - 1) * n];
    EXPECT_NEAR(std::inner_product(last, last + n, &l[j * n], 0.0), a[(n - 1) * n + j], 1e-6 * n);
  }
  for (const int threads : {2, 5, 64}) {
    for (const bool by_rows : {true, false})
      EXPECT_TRUE(factor(threads, by_rows) == l) << threads << " threads, by rows: " << by_rows;
  }
  // The scratch memory holds NaNs, which would make these differ.
  a[3 * n + 3] = -1;
  EXPECT_TRUE(factor(2, true, 4) == factor(5, false, 4));
}

TEST(HostCholesky, HasTheSameBitsWithAnyNumberOfThreads) {
  for (const Simd simd : {Simd::avx512, Simd::avx2, Simd::neon, Simd::plain}) {
    if (host::resolve(simd) != simd) continue;
    SCOPED_TRACE(host::name_of(simd));
    expect_one_factor<float>(917, simd);
    expect_one_factor<double>(769, simd);
  }
}

}  // namespace
}  // namespace kiln::support
