#pragma once

// How a tile's rows of an operand reach the tensor cores, whatever their pitch and alignment.
//
// A stage holds lines that run along the operand's contiguous index. cp.async moves only aligned
// units, so a line comes with the elements before it in its first 16 bytes, and is then shifted
// into place. Lines that are 8 apart need the same shift, and one warp looks after them all.

#include "gemm/sm90/short/configs.hpp"
#include "ptx/async_copy.cuh"
#include "ptx/matrix.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm90 {

// As (rows, k).
struct Operand {
  const std::uint16_t* data;
  Index pitch;
};

template <int Rows, int Depth, bool MnMajor>
class OperandTile {
 public:
  static constexpr int lines = MnMajor ? Depth : Rows;
  static constexpr int length = MnMajor ? Rows : Depth;
  // The spare unit also keeps ldmatrix free of bank conflicts.
  static constexpr int pitch = 2 * length + 16;
  static constexpr int bytes = lines * pitch;

  __device__ OperandTile(const Operand& operand, int rows, int first_row, int first_k)
      : pitch_(operand.pitch), rows_(rows - first_row), warp_(threadIdx.x / warp_size) {
    const std::uint16_t* const first = operand.data +
                                       ((MnMajor ? first_k : first_row) + warp_) * operand.pitch +
                                       (MnMajor ? first_row : first_k);
    shift_ = reinterpret_cast<std::uintptr_t>(first) / 2 % unit;
    from_ = first - shift_;
  }

  // Starts the next step, given how much of k is left. Past the end of k the stage gets zeros. Past
  // the last row it may hold anything, which reaches only sums that are not stored.
  __device__ __forceinline__ void start(int depth, unsigned stage) {
    const int along = MnMajor ? rows_ : depth;
    if (along >= length + (shift_ == 0 ? 0 : unit) && depth >= Depth) {
      for_each_unit(stage, [&](unsigned to, const void* from, int line, int /*element*/) {
        if (MnMajor || line < rows_) ptx::copy_async_ahead(to, from);
      });
    } else {
      for_each_unit(stage, [&](unsigned to, const void* from, int line, int element) {
        const int count = line < (MnMajor ? depth : rows_) ? along + shift_ - element : 0;
        ptx::copy_async_ahead(to, from, 2 * min(max(count, 0), unit));
      });
    }
    from_ += MnMajor ? Depth * pitch_ : Depth;
  }

  // Once this thread's copies have landed.
  __device__ __forceinline__ void shift_into_place(std::uint8_t* stage) const {
    if (shift_ == 0) return;
    constexpr int line_words = length / 2;
    const auto place = [&](int i) {
      const int word = i * warp_size + lane();
      return reinterpret_cast<std::uint32_t*>(stage + (word / line_words * warps + warp_) * pitch) +
             word % line_words;
    };
    std::uint32_t words[lines / warps * line_words / warp_size];
    constexpr int count = sizeof(words) / sizeof(words[0]);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < count; ++i)
      words[i] = __funnelshift_r(place(i)[shift_ / 2], place(i)[shift_ / 2 + 1], 16 * shift_);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < count; ++i) *place(i) = words[i];
  }

  // Four core matrices. This lane addresses the one that starts at (row, k).
  static __device__ __forceinline__ void load(std::uint32_t (&pairs)[4], unsigned stage, int row,
                                              int k) {
    ptx::load_core_matrices<MnMajor>(
        pairs, stage + ((MnMajor ? k : row) + lane() % 8) * pitch + 2 * (MnMajor ? row : k));
  }

 private:
  static constexpr int warps = direct_warps;
  static constexpr int unit = 8;  // Elements in 16 bytes.

  static __device__ int lane() { return threadIdx.x % warp_size; }

  template <class Visit>
  __device__ __forceinline__ void for_each_unit(unsigned stage, const Visit& visit) const {
    constexpr int per_line = length / unit;
    const auto at = [&](int own_line, int element) {
      const int line = own_line * warps + warp_;
      visit(stage + line * pitch + 2 * element, from_ + own_line * warps * pitch_ + element, line,
            element);
    };
#pragma unroll
    for (int first = 0; first < lines / warps; first += warp_size / per_line)
      at(first + lane() / per_line, lane() % per_line * unit);
    if (shift_ != 0 && lane() < lines / warps) at(lane(), length);
  }

  const std::uint16_t* from_;
  Index pitch_;
  int rows_, warp_, shift_;
};

}  // namespace kiln::cuda::sm90
