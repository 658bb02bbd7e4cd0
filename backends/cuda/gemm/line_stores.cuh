#pragma once

// Stores a 16-bit tile that is staged in shared memory to an output of any pitch and alignment, so
// that neighbouring threads write neighbouring addresses.

#include "runtime/kernel.cuh"

namespace kiln::cuda::gemm {

// The part of the output that a tile covers: `lines` of `length` elements.
struct OutputLines {
  std::uint16_t* data;
  Index pitch, stride;
  int lines, length;
};

// A thread's elements lie `Width` together, in every few lines.
template <int Lines, int Length, int Threads, int Width, class Staged>
__device__ __forceinline__ void store_lines_by(const OutputLines& out, int rank,
                                               const Staged& staged) {
  // A power of two, so that a thread keeps its place in the line.
  constexpr int per_line = (Length <= 16    ? 16
                            : Length <= 32  ? 32
                            : Length <= 64  ? 64
                            : Length <= 128 ? 128
                                            : 256) /
                           Width;
  static_assert(Length <= 256 && per_line <= Threads);
  constexpr int at_once = Threads / per_line;
  const int along = rank % per_line * Width;
  if (along >= min(out.length, Length)) return;
  std::uint16_t* to = out.data + rank / per_line * out.pitch + along * out.stride;
  __builtin_assume(__isGlobal(to));
  const int lines = min(out.lines, Lines);
#pragma unroll 4
  for (int line = rank / per_line; line < lines; line += at_once, to += at_once * out.pitch)
    store_pack(to, load_pack<Width>(staged(line, along)));
}

// `staged(line, element)` gives an element's address. Eight from a multiple of 8 are contiguous.
template <int Lines, int Length, int Threads, class Staged>
__device__ __forceinline__ void store_lines(const OutputLines& out, int rank,
                                            const Staged& staged) {
  const auto offsets =
      reinterpret_cast<std::uintptr_t>(out.data) / 2 | out.pitch | min(out.length, Length);
  if (out.stride == 1 && offsets % 8 == 0) {
    store_lines_by<Lines, Length, Threads, 8>(out, rank, staged);
  } else {
    store_lines_by<Lines, Length, Threads, 1>(out, rank, staged);
  }
}

}  // namespace kiln::cuda::gemm
