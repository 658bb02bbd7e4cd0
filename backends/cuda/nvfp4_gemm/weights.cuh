#pragma once

// A warp's 16 rows of weights, copied to shared memory as checkpoints store them, and decoded into
// the A operands of mma.sync or wgmma.
//
// In each quarter of a step, lane 4g + t holds block t of rows g and g + 8, as two words of eight
// codes, and a word feeds two products. So the products see k in an order of their own, and the
// activations must come in the same.

#include <cuda_pipeline_primitives.h>

#include "blocks/nvfp4_decode.cuh"
#include "nvfp4_gemm/plan.hpp"
#include "ptx/async_copy.cuh"
#include "ptx/load.cuh"
#include "ptx/mbarrier.cuh"

namespace kiln::cuda::nvfp4_gemm {

inline constexpr int step_words = 8;

// The column at which a lane's word starts, or -1 if the word must meet zeros. With `Aligned`
// weights, a last step that k does not fill moves back, and overlaps the one before.
template <bool Aligned>
__device__ int column_of(int step, int word, int t, int k) {
  const int column = (Aligned ? min(step * step_depth, k - step_depth) : step * step_depth) +
                     (word / 2 * 4 + t) * nvfp4_block + word % 2 * 8;
  return column >= step * step_depth && column < k ? column : -1;
}

// An Nvfp4Array of one matrix with contiguous rows, in fewer words.
struct Weights {
  const std::uint8_t *values, *scales;
  unsigned value_pitch;
  unsigned scale_pitch[3];  // From a row to the next, to the next group of 32 and to the next tile.
  unsigned rows, blocks;
  unsigned tile_gap;  // 0 unless the scales are tiled.
  int scale_jump[8];  // To a multiple of 16 rows from the one before.

  explicit Weights(const Nvfp4Array<const std::uint8_t>& w)
      : values(w.values.data),
        scales(w.scales.data),
        value_pitch(static_cast<unsigned>(w.values.stride[1])),
        scale_pitch{pitch_of(w, 1), pitch_of(w, detail::scale_group_rows),
                    pitch_of(w, detail::scale_tile_rows)},
        rows(static_cast<unsigned>(w.rows())),
        blocks(static_cast<unsigned>(w.blocks())),
        tile_gap(static_cast<unsigned>(w.scale_row(0, 0).gap)) {
    for (Index i = 1; i <= 8; ++i)
      scale_jump[i % 8] =
          static_cast<int>(pitch_of(w, warp_rows * i) - pitch_of(w, warp_rows * (i - 1)));
  }

  static unsigned pitch_of(const Nvfp4Array<const std::uint8_t>& w, Index rows) {
    return static_cast<unsigned>(w.is_tiled() ? detail::tiled_row_offset(rows, w.blocks())
                                              : rows * w.scales.stride[1]);
  }

  __device__ const std::uint8_t* values_of(unsigned row) const {
    return values + std::uint64_t{row} * value_pitch;
  }
  __device__ const std::uint8_t* scales_of(unsigned row) const {
    constexpr unsigned group = detail::scale_group_rows;
    constexpr unsigned tile = detail::scale_tile_rows;
    return scales + std::uint64_t{row / tile} * scale_pitch[2] +
           (row % tile / group * scale_pitch[1] + row % group * scale_pitch[0]);
  }
  __device__ unsigned scale_offset(unsigned block) const {
    return block + block / detail::scale_tile_blocks * tile_gap;
  }

  // A warp brings a step of its rows into L2.
  __device__ void prefetch(unsigned first_row, unsigned step) const {
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned row = first_row + lane % warp_rows;
    const unsigned block = step * step_blocks + (lane < warp_rows ? 0 : lane % 4 * 4);
    if (row >= rows || block >= blocks) return;
    ptx::prefetch_line(lane < warp_rows ? values_of(row) + block * nvfp4_block_bytes
                                        : scales_of(row) + scale_offset(block));
  }
};

inline constexpr int line_bytes = step_blocks * nvfp4_block_bytes;

// A step in shared memory. cp.async is at its fastest into whole aligned lines, so bank conflicts
// are avoided by a swizzle and not by padding. Scales that do not start on a word come with the
// bytes before them.
struct alignas(line_bytes) WeightStage {
  static constexpr unsigned scale_pitch = 2 * step_blocks;

  std::uint8_t values[warp_rows * line_bytes];
  std::uint8_t scales[warp_rows * scale_pitch];

  // Offsets from the start of the stage.
  static __device__ unsigned value_at(unsigned row, unsigned byte) {
    return row * line_bytes + (byte ^ row % 4 * 32);
  }
  static __device__ unsigned scale_at(unsigned row, unsigned byte) {
    return sizeof(values) + row * scale_pitch + byte;
  }
};
static_assert(sizeof(WeightStage) == weight_stage_bytes);

// A warp's copies of its rows, by cp.async. `to` is a stage's address in shared memory.
template <bool Aligned>
class WeightCopier;

// These copies test nothing. Rows past the last are replaced by earlier ones, which `first_row_of`
// says.
template <>
class WeightCopier<true> {
 public:
  static __device__ unsigned first_row_of(const Weights& w, unsigned row) {
    return min(row, w.rows - warp_rows);
  }

  __device__ WeightCopier(const Weights& w, unsigned first_row)
      : values_(w.values_of(first_row_of(w, first_row) + lane() / 8) + lane() % 8 * 16),
        scales_(w.scales_of(first_row_of(w, first_row) + lane() / 4) +
                w.scale_offset(lane() % 4 * 4)),
        to_lower_(static_cast<int>(w.scales_of(first_row_of(w, first_row) + lane() / 4 + 8) -
                                   w.scales_of(first_row_of(w, first_row) + lane() / 4))) {}

  // To the next 16 rows, which start at `row` and must exist.
  __device__ void move_down(const Weights& w, unsigned row) {
    values_ += warp_rows * w.value_pitch;
    scales_ += w.scale_jump[row / warp_rows % 8];
  }

  // From then on, step 0 means this one.
  __device__ void move_to(const Weights& w, unsigned step) {
    const unsigned block = min(step * step_blocks, w.blocks - step_blocks);
    values_ += block * nvfp4_block_bytes;
    scales_ += w.scale_offset(block);
  }

  __device__ void start(const Weights& w, unsigned step, unsigned to) const {
    WeightCopier moved = *this;
    moved.move_to(w, step);
    moved.start(w, to);
  }

  __device__ void start(const Weights& w, unsigned to) const {
    const std::uint8_t* from = values_;
#pragma unroll
    for (unsigned row = 0; row < warp_rows; row += 4, from += 4 * w.value_pitch)
      ptx::copy_async_ahead(
          to + WeightStage::value_at(lane() / 8, lane() % 8 * 16) + row * line_bytes, from);
#pragma unroll
    for (unsigned lower = 0; lower < 2; ++lower) {
      ptx::copy_async_word(to + WeightStage::scale_at(8 * lower + lane() / 4, lane() % 4 * 4),
                           scales_ + (lower == 0 ? 0 : to_lower_));
    }
  }

 private:
  static __device__ unsigned lane() { return threadIdx.x % warp_size; }

  const std::uint8_t *values_, *scales_;
  int to_lower_;
};

// Two lanes copy each row. Scales past the edges become zeros, so the values there may be anything.
template <>
class WeightCopier<false> {
 public:
  static __device__ unsigned first_row_of(const Weights& /*w*/, unsigned row) { return row; }

  __device__ WeightCopier(const Weights& /*w*/, unsigned first_row)
      : row_(first_row + threadIdx.x % warp_size / 2) {}

  __device__ void move_down(const Weights& /*w*/, unsigned /*row*/) { row_ += warp_rows; }
  __device__ void move_to(const Weights& /*w*/, unsigned step) { step_ = step; }

  __device__ void start(const Weights& w, unsigned to) const {
    auto* const stage = static_cast<std::uint8_t*>(__cvta_shared_to_generic(to));
    const unsigned row = threadIdx.x % warp_size / 2;
    const unsigned first = step_ * step_blocks;
    const int blocks = row_ < w.rows ? static_cast<int>(w.blocks - first) : 0;
    const int own = threadIdx.x % 2;
    const std::uint8_t* const values = w.values_of(row_) + first * nvfp4_block_bytes;
#pragma unroll
    for (int i = 0; i < step_blocks; i += 2) {
      const int at = (own + i) * nvfp4_block_bytes;
      if (own + i < blocks)
        ptx::copy_async<nvfp4_block_bytes>(stage + WeightStage::value_at(row, at), values + at,
                                           nvfp4_block_bytes);
    }
    const std::uint8_t* const scales = w.scales_of(row_);
    const int skew = reinterpret_cast<std::uintptr_t>(scales) % 4;
#pragma unroll
    for (int i = 0; i <= step_blocks; i += 8) {
      const int at = 4 * own + i;
      copy_scales(w, stage + WeightStage::scale_at(row, at),
                  scales - skew + w.scale_offset(first + at),
                  blocks > 0 ? min(max(blocks + skew - at, 0), 4) : 0);
    }
  }

 private:
  // To memcheck, cp.async reads a whole word, and the array may end inside its last.
  __device__ void copy_scales(const Weights& w, std::uint8_t* to, const std::uint8_t* from,
                              int count) const {
    if (row_ + 1 != w.rows || count % 4 == 0) return ptx::copy_async<4>(to, from, count);
#pragma unroll 1
    for (int i = 0; i < 4; ++i) to[i] = i < count ? from[i] : 0;
  }

  unsigned row_, step_ = 0;
};

// A lane's codes for a step. Once the warp has them, their stage may be refilled.
template <bool Aligned>
class WeightCodes {
 public:
  __device__ WeightCodes(unsigned address, const Weights& w, unsigned first_row) {
    const auto* const stage = static_cast<const std::uint8_t*>(__cvta_shared_to_generic(address));
    const unsigned t = threadIdx.x % 4;
    __syncwarp();
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      const unsigned upper = threadIdx.x % warp_size / 4;
      const unsigned row = upper + 8 * lower;
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter) {
        words_[lower][quarter] = load_pack<2>(reinterpret_cast<const std::uint32_t*>(
            stage + WeightStage::value_at(upper, 32 * quarter + 8 * t) + 8 * lower * line_bytes));
      }
      const std::uint8_t* scales = stage + WeightStage::scale_at(row, 0);
      const auto words = load_pack<4>(reinterpret_cast<const std::uint32_t*>(scales));
      scales +=
          t + (Aligned ? 0 : reinterpret_cast<std::uintptr_t>(w.scales_of(first_row + row)) % 4);
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        scales_[lower][h] =
            Aligned ? ptx::permute(words.at[2 * h], words.at[2 * h + 1], 0x40 + 0x11 * t)
                    : scales[8 * h] | scales[8 * h + 4] << 8;
      }
    }
    __syncwarp();
  }

  // Product p takes the activations' pairs 2p and 2p + 1.
  template <class T>
  __device__ void decode(int word, std::uint32_t (&a)[2][4]) const {
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      const Widened<T> numbers = BlockScales<T>(scales_[lower][word / 4])
                                     .times(word / 2 % 2, words_[lower][word / 2].at[word % 2]);
#pragma unroll
      for (int j = 0; j < 4; ++j) a[j / 2][j % 2 * 2 + lower] = numbers.pair[j];
    }
  }

 private:
  Pack<std::uint32_t, 2> words_[2][4];
  std::uint16_t scales_[2][2];
};

}  // namespace kiln::cuda::nvfp4_gemm
