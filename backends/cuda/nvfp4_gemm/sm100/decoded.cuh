#pragma once

// 16-bit products. Each quarter of a step has a warpgroup that decodes it, a thread to a row, into
// 32 columns of tensor memory, from where the tensor cores take it as A.

#include "nvfp4_gemm/sm100/kernel.cuh"

namespace kiln::cuda::sm100::nvfp4 {

template <class T>
class DecodedProduct {
 public:
  static constexpr int preparing_warps = quarters * storing_warps;
  static constexpr int weight_readers = preparing_warps;
  static constexpr int step_stages = quarters;

  static constexpr int stage_bytes(int tokens) {
    return tokens * step_depth / quarters * sizeof(T);
  }

  template <class In>
  static cudaError_t pack(const Activations<In>& x, const Weights& w, const PackedTokens& to,
                          cudaStream_t stream) {
    return pack_tokens<DecodedProduct>(x, w, to, stream);
  }

  static __device__ void prepare(const Block& block, int warp) {
    const int quarter = warp / storing_warps;
    const int row = threadIdx.x % tile_rows;
    gemm::StageBarriers& slot = block.barriers().prepared[quarter];
    gemm::Ring ring = block.weight_ring();
    unsigned parity = 1;
    block.for_each_step([&](const Job& /*job*/, int /*step*/) {
      ring.wait_until_full();
      std::uint32_t pairs[quarter_columns];
      decode(pairs, ring.address(), row, quarter);
      ptx::fence_before_refill();
      arrive_as_warp(ring.barriers().empty);
      ring.advance();
      wait_as_warp(slot.empty, parity);
      parity ^= 1;
      tcgen05::store_lanes(columns_of(block, quarter) + (row / warp_size * warp_size << 16), pairs);
      tcgen05::fence_before_sync();
      arrive_as_warp(slot.full);
    });
  }

  explicit __device__ DecodedProduct(const Block& block) : block_(block) {}

  __device__ void multiply_step(std::uint32_t sums, bool accumulate) {
    constexpr auto operands =
        std::is_same_v<T, half> ? tcgen05::Operands::half : tcgen05::Operands::bfloat16;
    const std::uint32_t product = tcgen05::describe_product(operands, block_.tokens());
#pragma unroll 1
    for (int quarter = 0; quarter < quarters; ++quarter, tokens_.advance()) {
      gemm::StageBarriers& slot = block_.barriers().prepared[quarter];
      const std::uint32_t weights = columns_of(block_, quarter);
      tokens_.wait_until_full();
      wait_as_warp(slot.full, parity_);
      issue_from_one_lane([&] {
#pragma unroll
        for (int i = 0; i < quarter_columns / product_columns; ++i) {
          tcgen05::mma_from_lanes(sums, weights + i * product_columns,
                                  block_.describe_tokens(tokens_.address(), i), product,
                                  accumulate || quarter + i > 0);
        }
        tcgen05::commit(slot.empty);
        tcgen05::commit(tokens_.barriers().empty);
      });
    }
    parity_ ^= 1;
  }

  __device__ void close() {
    tokens_.wait_for_a_lap(block_.g.tokens);
    for (int quarter = 0; quarter < quarters; ++quarter)
      block_.barriers().prepared[quarter].empty.wait(parity_ ^ 1);
  }

 private:
  static constexpr int product_columns = tcgen05::product_depth / 2;
  static constexpr int quarter_columns = step_depth / quarters / 2;
  static_assert(quarters * quarter_columns == 2 * spare_columns);

  static __device__ std::uint32_t columns_of(const Block& block, int quarter) {
    return block.spare(quarter / 2) + quarter % 2 * quarter_columns;
  }

  // In the order along k in which the tokens are packed.
  static __device__ __forceinline__ void decode(std::uint32_t (&pairs)[quarter_columns],
                                                std::uint32_t stage, int row, int quarter) {
    const std::uint32_t scales = *in_shared<std::uint32_t>(scales_at(stage, row, quarter));
#pragma unroll
    for (int two = 0; two < 2; ++two) {
      const BlockScales<T> both(scales >> 16 * two);
      const auto words =
          load_pack<4>(in_shared<std::uint32_t>(value_at(stage, row, 32 * quarter + 16 * two)));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Widened<T> numbers = both.times(i / 2, words.at[i]);
#pragma unroll
        for (int j = 0; j < 4; ++j) pairs[i % 2 * 16 + 4 * j + 2 * two + i / 2] = numbers.pair[j];
      }
    }
  }

  const Block& block_;
  gemm::Ring tokens_ = block_.token_ring();
  unsigned parity_ = 0;
};

}  // namespace kiln::cuda::sm100::nvfp4
