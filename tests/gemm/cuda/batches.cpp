// Which kernel a batch of products gets. Nothing is launched, so these need no GPU.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>

#include "batched_gemm/kernels.hpp"
#include "support/random.hpp"

namespace kiln::cuda {
namespace {

template <class In>
BatchedGemmProblem<In, In> batch_of(Index batch, Index m, Index n, Index k,
                                    bool batch_fastest = false) {
  const auto matrices = [&](Index rows, Index columns) {
    const auto dense = row_major(static_cast<In*>(nullptr), batch, rows, columns);
    return batch_fastest ? Strided<In, 3>{nullptr, {batch, rows, columns}, {1, batch, batch * rows}}
                         : dense;
  };
  return {matrices(m, k), matrices(k, n), matrices(m, n)};
}

template <class In>
std::string kernel_for(const Device& device, Index batch, Index n, bool batch_fastest = false) {
  const std::string_view name = choose(batch_of<In>(batch, n, n, n, batch_fastest), device).kernel;
  return std::string(name.substr(name.empty() ? 0 : name.rfind("gemm_") + 5));
}

TEST(Selectors, ABatchOfProductsGoesByItsOrder) {
  const Device hopper{90, 132};
  for (const bool batch_fastest : {false, true}) {
    EXPECT_EQ(kernel_for<float>(hopper, 1000, 16, batch_fastest), "lanes");
    const std::string middle = batch_fastest ? "interleaved" : "fragments";
    EXPECT_EQ(kernel_for<double>(hopper, 1000, 17, batch_fastest), middle);
    EXPECT_EQ(kernel_for<float>(hopper, 1000, 100, batch_fastest), middle);
    EXPECT_EQ(kernel_for<float>(hopper, 64, 500, batch_fastest), "tiles");
    EXPECT_EQ(kernel_for<double>(hopper, 64, 1000, batch_fastest), "tiles");
    EXPECT_EQ(kernel_for<half>(hopper, 64, 500, batch_fastest), "fragments");
  }
  EXPECT_EQ(kernel_for<double>(hopper, 2, 500), "fragments");  // It has too few tiles.
  EXPECT_EQ(kernel_for<double>(hopper, 128, 256, true), "interleaved");
  EXPECT_EQ(kernel_for<double>(hopper, 15, 100, true), "fragments");
  EXPECT_EQ(kernel_for<half>(hopper, 4, 1000), "in_turn");
}

template <class T>
auto single_product(Index m, Index n, Index k) {
  return table<ops::Gemm>().select(batch_of<T>(1, m, n, k).matrix(0), {90, 132});
}

TEST(Selectors, ASingleProductThatLeavesTheDeviceIdleIsSplit) {
  EXPECT_EQ(single_product<float>(64, 64, 100000).name(), "kiln::cuda::real_gemm_fragments_split");
  EXPECT_EQ(single_product<float>(64, 64, 100).name(), "kiln::cuda::real_gemm_fragments");
  EXPECT_EQ(single_product<double>(64, 1 << 20, 200).name(), "kiln::cuda::real_gemm_fragments");
  for (Index m = 1; m < 4000; m += m / 3 + 1)
    EXPECT_LE(single_product<double>(m, m, 1 << 22).plan.workspace_bytes(), 16U << 20) << m;
}

TEST(Selectors, OnlyALargeSingleProductGoesBeforeTheVendors) {
  EXPECT_TRUE(single_product<float>(256, 256, 256).plan.yields());
  EXPECT_TRUE(single_product<double>(2000, 2000, 2000).plan.yields());
  EXPECT_FALSE(single_product<float>(2000, 2000, 2000).plan.yields());
  EXPECT_FALSE(single_product<double>(4096, 4096, 4096).plan.yields());
}

TEST(Selectors, ABatchOfFloatsAboveOrder16NeedsFastFp64) {
  EXPECT_EQ(kernel_for<float>({80, 108}, 64, 500), "tiles");
  EXPECT_EQ(kernel_for<float>({80, 108}, 6400, 50), "fragments");
  EXPECT_EQ(kernel_for<double>({80, 108}, 64, 500), "fragments");
  EXPECT_EQ(kernel_for<float>({89, 128}, 64, 16), "lanes");
  EXPECT_EQ(kernel_for<float>({89, 128}, 64, 17), "");
  EXPECT_EQ(kernel_for<half>({89, 128}, 64, 500), "fragments");
}

template <class In>
void expect_blocks_fit(std::uint64_t seed) {
  const auto extent = [&](Index i, Index most) {
    return static_cast<Index>(1 + support::random_bits(seed, i) % most);
  };
  const Device small{86, 84};
  const auto tiny = batch_of<In>(1000, extent(0, 16), extent(1, 16), extent(2, 16), seed % 2 == 0);
  const auto lanes =
      batched_gemm::plan_lanes(tiny, small).template parameters<batched_gemm::LanesBlock>();
  EXPECT_LE(lanes.shared_bytes, 48 << 10);
  EXPECT_LE(lanes.threads, batched_gemm::most_lanes_threads);
  const auto larger =
      batch_of<In>(1000, extent(0, 200), extent(1, 200), extent(2, 200), seed % 2 == 0);
  for (const Device& device : {Device{80, 108}, Device{90, 132}}) {
    const auto block = batched_gemm::plan_fragments(larger, device)
                           .template parameters<batched_gemm::FragmentsBlock>();
    EXPECT_LE(block.shared_bytes, shared_limit(device));
    EXPECT_LE(block.matrices * block.down * block.across, batched_gemm::most_fragments_warps);
  }
}

TEST(Selectors, EveryBlockOfABatchOfProductsFitsItsDevice) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    expect_blocks_fit<half>(seed);
    expect_blocks_fit<float>(seed);
    expect_blocks_fit<double>(seed);
  }
}

}  // namespace
}  // namespace kiln::cuda
