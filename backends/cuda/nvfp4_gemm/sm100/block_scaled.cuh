#pragma once

// NVFP4 by NVFP4 on the block-scaled tensor cores, which read the values from shared memory as they
// are, and the scales from tensor memory. Their scales have no sign, so a negative one passes its
// sign to its values first.

#include "nvfp4_gemm/sm100/kernel.cuh"

namespace kiln::cuda::sm100::nvfp4 {

inline constexpr std::uint32_t scale_signs = 0x80808080;
inline constexpr std::uint32_t value_signs = 0x88888888;

// A step of a tile of tokens: its values in core matrices, and then each quarter's tiles of scales.
struct TokenStage {
  int tokens;

  __host__ __device__ int scale_tiles() const { return (tokens + tile_rows - 1) / tile_rows; }
  __host__ __device__ int scales_at(int quarter, int tile) const {
    return tokens * line_bytes + (quarter * scale_tiles() + tile) * detail::scale_tile_bytes;
  }
  __host__ __device__ int bytes() const { return scales_at(quarters, 0); }
};

// A block to a quarter of a step of 128 tokens, and a thread to each of those.
template <class X>
__global__ __launch_bounds__(tile_rows) void pack_quantized_kernel(X x, Weights w,
                                                                   PackedTokens to) {
  const TokenStage stage{static_cast<int>(to.tile_tokens)};
  const int quarter = blockIdx.x % quarters;
  const int scale_tile = blockIdx.x / quarters % stage.scale_tiles();
  const unsigned number = blockIdx.x / quarters / stage.scale_tiles();  // Of the stage.
  const int token = scale_tile * tile_rows + threadIdx.x;
  ptx::grid_dependency_sync();
  std::uint32_t codes[8] = {};
  std::uint16_t scales[8] = {};
  x.load_codes(
      codes, scales, [&](int /*i*/) { return to.first + number / to.steps * stage.tokens + token; },
      [&](int i) {
        return column_of<true>(number % to.steps, 2 * quarter + i % 2, i / 2,
                               w.blocks * nvfp4_block);
      });
  std::uint32_t magnitudes = 0;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    if (scales[i] >= 0x80) codes[i] ^= value_signs;
    magnitudes |= (scales[i] & 0x7F) << i / 2 * 8;
  }
  uint4* const values = to.data + number * (stage.bytes() / sizeof(uint4));
  *reinterpret_cast<std::uint32_t*>(
      reinterpret_cast<char*>(values) + stage.scales_at(quarter, scale_tile) +
      detail::tiled_row_offset(threadIdx.x, step_blocks)) = magnitudes;
  if (token >= stage.tokens) return;
#pragma unroll
  for (int i = 0; i < 8; i += 4)
    values[(2 * quarter + i / 4) * stage.tokens + token] = {codes[i], codes[i + 1], codes[i + 2],
                                                            codes[i + 3]};
}

// `Barriers::prepared` is full for a stage of weights that has no signs left. Its first two are
// empty when the products have read the spare columns after an accumulator, which take turns.
class BlockScaledProduct {
 public:
  static constexpr int preparing_warps = 1;
  static constexpr int weight_readers = 1;
  static constexpr int step_stages = 1;

  static int stage_bytes(int tokens) { return TokenStage{tokens}.bytes(); }

  static cudaError_t pack(const Activations<Nvfp4Activations>& x, const Weights& w,
                          const PackedTokens& to, cudaStream_t stream) {
    const TokenStage stage{static_cast<int>(to.tile_tokens)};
    return start(pack_quantized_kernel<Activations<Nvfp4Activations>>,
                 {Index{to.tiles} * to.steps * stage.scale_tiles() * quarters, tile_rows, 0, true},
                 stream, x, w, to);
  }

  // A lane has a line of each tile of scales, and so four rows.
  static __device__ void prepare(const Block& block, int /*warp*/) {
    const int lane = threadIdx.x % warp_size;
    gemm::Ring ring = block.weight_ring();
    gemm::Ring prepared = prepared_ring(block);
    block.for_each_step([&](const Job& /*job*/, int /*step*/) {
      ring.wait_until_full();
      std::uint32_t all = 0;
#pragma unroll
      for (int quarter = 0; quarter < quarters; ++quarter) {
        const uint4 line = *in_shared<uint4>(scales_at(ring.address(), lane, quarter));
        all |= line.x | line.y | line.z | line.w;
      }
      if ((all & scale_signs) != 0) move_signs(ring.address(), lane);
      ptx::publish_shared();
      arrive_as_warp(prepared.barriers().full);
      ring.advance();
      prepared.advance();
    });
  }

  explicit __device__ BlockScaledProduct(const Block& block) : block_(block) {}

  __device__ void multiply_step(std::uint32_t sums, bool accumulate) {
    const std::uint32_t product = tcgen05::describe_block_scaled_product(block_.tokens());
    const std::uint32_t scales = block_.spare(slot_.stage);
    prepared_.wait_until_full();
    tokens_.wait_until_full();
    wait_as_warp(slot_is_free(), slot_.parity ^ 1);
    issue_from_one_lane([&] {
#pragma unroll
      for (int quarter = 0; quarter < quarters; ++quarter) {
        const std::uint32_t a_scales = scales + quarter * 3 * tile_columns;
        const std::uint32_t b_scales = a_scales + tile_columns;
        copy_scales(a_scales, b_scales, quarter);
        tcgen05::mma_block_scaled(
            sums, tcgen05::describe_swizzled(weights_.address() + 32 * quarter, false, 0),
            block_.describe_tokens(tokens_.address(), quarter), product, a_scales, b_scales,
            accumulate || quarter > 0);
      }
      tcgen05::commit(slot_is_free());
      tcgen05::commit(weights_.barriers().empty);
      tcgen05::commit(tokens_.barriers().empty);
    });
    weights_.advance();
    prepared_.advance();
    tokens_.advance();
    slot_.advance();
  }

  __device__ void close() {
    weights_.wait_for_a_lap(block_.g.weights);
    tokens_.wait_for_a_lap(block_.g.tokens);
    for (int i = 0; i < 2; ++i, slot_.advance()) slot_is_free().wait(slot_.parity ^ 1);
  }

 private:
  static constexpr int tile_columns = tile_rows / detail::scale_group_rows;  // For its scales.
  static_assert(quarters * 3 * tile_columns <= spare_columns && widest_tile <= 2 * tile_rows);

  static __device__ gemm::Ring prepared_ring(const Block& block) {
    return {ptx::shared_address(block.barriers().prepared), block.g.weights, 0};
  }

  // No checkpoint needs this, so it may be slow.
  static __device__ void move_signs(std::uint32_t stage, int lane) {
#pragma unroll 1
    for (int row = lane; row < tile_rows; row += warp_size) {
#pragma unroll 1
      for (int block = 0; block < step_blocks; ++block) {
        auto& scale = *in_shared<std::uint8_t>(scales_at(stage, row, block / 4) + block % 4);
        if (scale < 0x80) continue;
        scale &= 0x7F;
        auto& codes = *in_shared<uint2>(value_at(stage, row, block * nvfp4_block_bytes));
        codes = {codes.x ^ value_signs, codes.y ^ value_signs};
      }
    }
  }

  __device__ ptx::Barrier& slot_is_free() const {
    return block_.barriers().prepared[slot_.stage].empty;
  }

  __device__ void copy_scales(std::uint32_t a_scales, std::uint32_t b_scales, int quarter) const {
    const TokenStage stage{block_.tokens()};
    tcgen05::copy_scales(a_scales,
                         tcgen05::describe_scales(scales_at(weights_.address(), 0, quarter)));
#pragma unroll
    for (int tile = 0; tile < 2; ++tile) {
      if (tile == stage.scale_tiles()) break;
      tcgen05::copy_scales(
          b_scales + tile * tile_columns,
          tcgen05::describe_scales(tokens_.address() + stage.scales_at(quarter, tile)));
    }
  }

  const Block& block_;
  gemm::Ring weights_ = block_.weight_ring();
  gemm::Ring prepared_ = prepared_ring(block_);
  gemm::Ring tokens_ = block_.token_ring();
  PipelineState<2> slot_;
};

}  // namespace kiln::cuda::sm100::nvfp4
