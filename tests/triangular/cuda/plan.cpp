// Which kernels trsm, trmm, syrk and the inverse get, and their scratch memory. These need no GPU.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>

#include "cuda/devices.hpp"
#include "support/random.hpp"

namespace kiln::cuda {
namespace {

// Plans look at addresses, but never through them.
template <class T>
Strided<T, 3> matrices_at(int place, Index batch, Index rows, Index columns) {
  static T places[2];
  return row_major(places + place, batch, rows, columns);
}

template <class T>
TrsmProblem<T> trsm_of_shape(Index batch, Index n, Index columns) {
  return {matrices_at<T>(0, batch, n, n), matrices_at<T>(1, batch, n, columns)};
}

template <class T>
SyrkProblem<T> syrk_of_shape(Index batch, Index n, Index k) {
  return {matrices_at<T>(0, batch, n, k), matrices_at<T>(1, batch, n, n)};
}

TEST(FamilyPlans, TrsmGoesByOrderWidthAndTheRateOfFp64) {
  const auto kernel = [](const auto& problem, const Device& device) {
    return choose(problem, device).kernel;
  };
  EXPECT_EQ(kernel(trsm_of_shape<float>(900, 30, 5), h100), "kiln::cuda::trsm_columns");
  EXPECT_EQ(kernel(trsm_of_shape<double>(900, 30, 5), h100), "kiln::cuda::trsm_fragments");
  EXPECT_EQ(kernel(trsm_of_shape<double>(900, 30, 5), consumer), "kiln::cuda::trsm_columns");
  EXPECT_EQ(kernel(trsm_of_shape<float>(1, 5000, 2), a100), "kiln::cuda::trsm_vector");
  EXPECT_EQ(kernel(trsm_of_shape<float>(1, 5000, 100), h100), "kiln::cuda::trsm_chains");
  EXPECT_EQ(kernel(trsm_of_shape<float>(1, 5000, 3000), h100), "kiln::cuda::sm90::trsm_tiles");
  EXPECT_EQ(kernel(trsm_of_shape<double>(90, 600, 600), b200), "kiln::cuda::sm100::trsm_tiles");
  EXPECT_EQ(kernel(trsm_of_shape<float>(1, 5000, 3000), a100), "kiln::cuda::sm80::trsm_tiles");
  EXPECT_EQ(kernel(trsm_of_shape<double>(1, 5000, 50), a100), "kiln::cuda::trsm_chains");
  EXPECT_EQ(kernel(syrk_of_shape<float>(1, 129, 1), a100), "kiln::cuda::sm80::syrk_tiles");
  EXPECT_FALSE(choose(trsm_of_shape<float>(1 << 20, 4, 1 << 20), h100));
}

// The other kernels work in fp64, whatever the type.
TEST(FamilyPlans, FloatsStayOutOfSlowFp64) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const auto draw = [&](int which, double most) {
      return static_cast<Index>(std::pow(most, support::random_uniform(seed, which)));
    };
    constexpr int capabilities[] = {86, 89, 103, 120};
    const Device device{capabilities[seed % 4], 84};
    const auto trsm = trsm_of_shape<float>(draw(0, 1000), draw(1, 3000), draw(2, 3000));
    const auto [batch, n, width] = trsm.b.extent;
    const char* const tiles = device.capability == 103 ? "sm100::" : "sm80::";
    for (const Choice& choice :
         {choose(trsm, device), choose(TrmmProblem<float>{trsm.a, trsm.b}, device),
          choose(syrk_of_shape<float>(batch, n, width), device),
          choose(CholeskyInverseProblem<float>{trsm.a, matrices_at<float>(0, batch, n, n)},
                 device)})
      EXPECT_NE(choice.kernel.find(n <= 32 ? "_columns" : tiles), std::string::npos) << seed;
  }
}

TEST(FamilyPlans, LargeFloatsYieldToAVendorWhereTheTensorCoresAreSlow) {
  const auto yields = [](Index n, const Device& device) {
    return table<ops::Trsm>().select(trsm_of_shape<float>(1, n, n), device).plan.yields();
  };
  EXPECT_TRUE(yields(4096, consumer));
  EXPECT_FALSE(yields(512, consumer));
  EXPECT_FALSE(yields(4096, a100));
  EXPECT_FALSE(yields(4096, h100));
}

TEST(FamilyPlans, ScratchIsAtMostTheOperandsAnd64MiB) {
  const auto check = [](auto zero, std::uint64_t seed) {
    using T = decltype(zero);
    const auto draw = [&](int which, double most) {
      return static_cast<Index>(std::pow(most, support::random_uniform(seed, which)));
    };
    const Index n = draw(0, 60000);
    const Index batch = draw(1, 1 + 1e9 / static_cast<double>(n * n));
    const Index width = draw(2, 1 + 2e9 / static_cast<double>(batch * n));
    const Device devices[] = {h100, a100, consumer};
    const Device device = devices[seed % 3];
    const auto expect_within = [&](const auto& problem, Index entries) {
      EXPECT_TRUE(choose(problem, device));
      EXPECT_LE(workspace_bytes(problem, device), entries * sizeof(T) + (64 << 20))
          << choose(problem, device).kernel << ": " << batch << " x " << n << " x " << width;
    };
    auto trsm = trsm_of_shape<T>(batch, n, width);
    expect_within(trsm, batch * n * (n + width));
    expect_within(syrk_of_shape<T>(batch, n, width), batch * n * (n + width));
    expect_within(CholeskyInverseProblem<T>{trsm.a, matrices_at<T>(0, batch, n, n)}, batch * n * n);
    const CholeskySolveProblem<T> solve{trsm.a, trsm.b};
    expect_within(solve, batch * n * (n + width));
    EXPECT_TRUE(n > 128 || workspace_bytes(solve, device) == 0) << n;
    trsm.a.stride[0] = 0;
    expect_within(TrmmProblem<T>{trsm.a, trsm.b}, n * (n + batch * width));
  };
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    check(0.0F, seed);
    check(0.0, seed);
  }
}

}  // namespace
}  // namespace kiln::cuda
