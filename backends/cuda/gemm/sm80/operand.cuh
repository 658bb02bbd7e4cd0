#pragma once

// How a tile's rows of an operand reach the tensor cores. A stage holds lines that run along the
// operand's contiguous index, and these are aligned to 16 bytes. Their units of 16 bytes are
// swizzled, so that ldmatrix has no bank conflicts.

#include "gemm/sm80/configs.hpp"
#include "ptx/async_copy.cuh"
#include "ptx/matrix.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm80 {

inline constexpr int gemm_threads = gemm_warps * warp_size;

// As (rows, k).
struct Operand {
  const std::uint16_t* data;
  Index pitch;
};

// Past the last row a stage may hold anything, which reaches only sums that are not stored.
template <int Rows, int Depth, bool MnMajor>
class OperandTile {
  static constexpr int unit = 8;  // Elements in 16 bytes.
  static constexpr int lines = MnMajor ? Depth : Rows;
  static constexpr int length = MnMajor ? Rows : Depth;
  static constexpr int lines_at_once = gemm_threads / (length / unit);

 public:
  static constexpr int bytes = 2 * Rows * Depth;
  static constexpr int copies = (lines + lines_at_once - 1) / lines_at_once;  // Of each thread.

  __device__ OperandTile(const Operand& operand, int rows, int first_row, int first_k)
      : from_(operand.data + ((MnMajor ? first_k : first_row) + own_line()) * operand.pitch +
              (MnMajor ? first_row : first_k) + own_element()),
        rows_(min(rows - first_row, Rows) - (MnMajor ? own_element() : own_line())) {}

  // Starts one of this thread's copies for a stage that k fills. An MN-major line is read up to the
  // end of its last unit, so it must not be the operand's last.
  __device__ __forceinline__ void start(const Operand& operand, int copy, unsigned stage,
                                        bool wanted) const {
    ptx::copy_async_ahead_if(wanted && rows_ > (MnMajor ? 0 : copy * lines_at_once),
                             place(stage, copy), from_ + copy * lines_at_once * operand.pitch);
  }

  __device__ void advance(const Operand& operand) {
    from_ += Depth * (MnMajor ? operand.pitch : 1);
  }

  // Starts a whole stage from `ahead` further along k, with zeros after `depth`.
  __device__ __forceinline__ void start_last(const Operand& operand, unsigned stage, int ahead,
                                             int depth) const {
    const std::uint16_t* const from = from_ + ahead * (MnMajor ? operand.pitch : 1);
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      const int line = copy * lines_at_once;
      const int count = !MnMajor ? depth - own_element() : line + own_line() < depth ? rows_ : 0;
      if (rows_ > (MnMajor ? 0 : line))
        ptx::copy_async_ahead(place(stage, copy), from + line * operand.pitch,
                              2 * min(max(count, 0), unit));
    }
  }

  // The offset of what this lane addresses in the core matrix at (row, k).
  static __device__ unsigned offset_of(int row, int k) {
    const int line = threadIdx.x % 8;
    return MnMajor ? swizzled(k + line, row) : swizzled(row + line, k);
  }

  // Four core matrices, this much further on. What is added along a line must have no bit of the
  // first 64 elements in common with the offset's place.
  static __device__ __forceinline__ void load(std::uint32_t (&pairs)[4], unsigned stage,
                                              unsigned offset, int row, int k) {
    const int along = 2 * (MnMajor ? row : k);
    ptx::load_core_matrices<MnMajor>(pairs, stage + (offset ^ along % 128) + along / 128 * 128 +
                                                (MnMajor ? k : row) * 2 * length);
  }

 private:
  static_assert(length >= 32 && (!MnMajor || lines % lines_at_once == 0));

  static __device__ int own_line() { return threadIdx.x / (length / unit); }
  static __device__ int own_element() { return threadIdx.x % (length / unit) * unit; }

  static __device__ unsigned swizzled(unsigned line, unsigned element) {
    return line * 2 * length + (2 * element ^ (length == 32 ? line / 2 % 4 : line % 8) * 16);
  }

  static __device__ unsigned place(unsigned stage, int copy) {
    return stage + swizzled(own_line(), own_element()) + copy * lines_at_once * 2 * length;
  }

  const std::uint16_t* from_;
  int rows_;  // From this thread's first on.
};

}  // namespace kiln::cuda::sm80
