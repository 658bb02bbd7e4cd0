#pragma once

// A strip is 32 rows by 16 columns of an operand in shared memory. It keeps the operand's type, and
// lies along the index that runs faster in memory, so that it can be copied 16 bytes at a time.

#include "batched_gemm/kernels.hpp"
#include "blocks/fragment.cuh"
#include "ptx/async_copy.cuh"

namespace kiln::cuda::batched_gemm {

// Where entry (row, k) is. The swizzle lets a warp read without bank conflicts. It only exchanges
// bits, so the place of a sum of offsets without a common bit is the exclusive or of theirs.
template <class In, bool KMajor>
__host__ __device__ constexpr int place_in_strip(unsigned row, unsigned k) {
  if (!KMajor) return (k * strip_rows + row) ^ (k / 2 % 4 * (32 / int{sizeof(In)}));
  const int turn = sizeof(In) == 8 ? row / 2 % 2 : sizeof(In) == 4 ? row / 2 % 4 : row / 4 % 4;
  return (row * strip_depth + k) ^ (turn * core_size);
}

// A lane's own place, moved by a constant one. Only the low bits are swizzled, and the others
// become an instruction's offset.
template <class In>
__device__ int moved_by(int own, int constant) {
  constexpr int swizzled = 128 / sizeof(In) - 1;
  return (own ^ (constant & swizzled)) + (constant & ~swizzled);
}

// One of the 32 threads that copy the strips of some rows of an operand (batch, rows, k), one after
// the other along k. It keeps nothing but its address. What lies outside the operand becomes zero.
template <class In, bool MayPack = true>
class StripCopier {
 public:
  __device__ StripCopier(const Strided<const In, 3>& operand, const StripLayout& layout,
                         Index matrix, int row, int rank) {
    const int width = MayPack && layout.in_packs ? pack : 1;
    const int length = layout.k_major ? strip_depth : strip_rows;
    const int line = layout.k_major ? rank * width / strip_depth : rank * width / strip_rows;
    const int along = rank * width & (length - 1);
    from_ = &operand(matrix, row + (layout.k_major ? line : along), layout.k_major ? along : line);
  }

  // Starts the next strip, given the rows and columns that the operand has from there on.
  __device__ __forceinline__ void start(const Strided<const In, 3>& operand,
                                        const StripLayout& layout, int rows, int columns, int rank,
                                        In* strip) {
    rank = static_cast<int>(afresh(rank));
    const auto in_packs_of = [&](auto width) {
      layout.k_major
          ? copy_lines<true, width>(afresh(operand.stride[1]), rows, columns, rank, strip)
          : copy_lines<false, width>(afresh(operand.stride[2]), columns, rows, rank, strip);
    };
    MayPack&& layout.in_packs ? in_packs_of(std::integral_constant<int, pack>{})
                              : in_packs_of(std::integral_constant<int, 1>{});
    from_ += strip_depth * operand.stride[2];
  }

 private:
  static constexpr int pack = 16 / sizeof(In);

  // `Width` elements of every few lines.
  template <bool KMajor, int Width>
  __device__ __forceinline__ void copy_lines(Index pitch, int lines, int line_length, unsigned rank,
                                             In* strip) const {
    constexpr int length = KMajor ? strip_depth : strip_rows;
    constexpr int step = warp_size * Width / length;
    const auto place = [](int line, int along) {
      return place_in_strip<In, KMajor>(KMajor ? line : along, KMajor ? along : line);
    };
    const int first = rank * Width / length;
    const int along = rank * Width % length;
    const int bytes = min(max(line_length - along, 0), Width) * sizeof(In);
    const In* from = from_;
    __builtin_assume(__isGlobal(from));
#pragma unroll
    for (int line = 0; line < strip_size / length; line += step, from += step * pitch) {
      In* const to = strip + moved_by<In>(place(first, along), place(line, 0));
      if constexpr (Width * sizeof(In) == 2) {
        *to = line < lines - first && bytes > 0 ? *from : In{};
      } else {
        ptx::copy_async<Width * sizeof(In)>(to, from, line < lines - first ? bytes : 0);
      }
    }
  }

  const In* from_;
};

// A lane's share of 16 rows by 8 columns: at[h][e] is in row 2g + h and column 2t + e for lane
// 4g + t. So it is two loads in either layout.
template <class In>
struct Quad {
  In at[2][2];

  template <bool KMajor>
  static __device__ __forceinline__ Quad load(const In* strip, int row, int k) {
    const int own = place_in_strip<In, KMajor>(2 * lane_row(), lane_column());
    Quad quad;
#pragma unroll
    for (int line = 0; line < 2; ++line) {
      const Pair<In> pair = load_pack<2>(
          strip + moved_by<In>(own, place_in_strip<In, KMajor>(row + (KMajor ? line : 0),
                                                               k + (KMajor ? 0 : line))));
#pragma unroll
      for (int i = 0; i < 2; ++i) (KMajor ? quad.at[line][i] : quad.at[i][line]) = pair.at[i];
    }
    return quad;
  }

  __device__ Quad<double> widened() const { return {{{at[0][0], at[0][1]}, {at[1][0], at[1][1]}}}; }
};

// Calls `use` with both operands' `k_major` as types.
template <class Use>
__device__ __forceinline__ void with_layouts(const StripLayout& a, const StripLayout& b,
                                             const Use& use) {
  const auto with = [&](auto first) {
    b.k_major ? use(first, std::true_type{}) : use(first, std::false_type{});
  };
  a.k_major ? with(std::true_type{}) : with(std::false_type{});
}

}  // namespace kiln::cuda::batched_gemm
