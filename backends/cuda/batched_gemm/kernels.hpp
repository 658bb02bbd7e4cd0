#pragma once

// The kernels of the batched GEMM. A single product of floats or doubles takes them too.

#include <kiln/cuda/shapes.hpp>

#include "runtime/table.hpp"

namespace kiln::cuda::batched_gemm {

Planner<ops::BatchedGemm> plan_lanes, plan_fragments, plan_interleaved, plan_tiles,
    plan_paired_tiles;
Launcher<ops::BatchedGemm> launch_lanes, launch_fragments;

// Whether the batch index runs fastest. It does not in a matrix that the batch shares.
template <class U>
bool varies_fastest(const Strided<U, 3>& matrices) {
  return matrices.stride[0] > 0 && is_batch_fastest(matrices);
}

// The lanes kernel.

inline constexpr int largest_in_lanes = 16;
inline constexpr int patch_side = 4;
inline constexpr int most_lanes_threads = 256;

struct LanesBlock {
  int matrices;  // A power of two.
  int threads;
  int shared_bytes;
};

// The entries of a block's matrices lie side by side, with one more to spread them over the banks.
template <class U>
int entry_pitch(const Strided<U, 3>& all, int matrices) {
  return all.stride[0] == 0 ? 1 : matrices + 1;
}

// The kernels on mma.sync.

inline constexpr int strip_rows = 32;
inline constexpr int strip_depth = 16;
inline constexpr int strip_size = strip_rows * strip_depth;

struct StripLayout {
  bool k_major;
  bool in_packs;  // Whether its lines can be copied 16 bytes at a time.
};

// Of an operand (batch, rows, k).
template <class In>
StripLayout strip_layout(const Strided<const In, 3>& operand) {
  const bool k_major = operand.extent[1] == 1 || detail::lies_by_rows(operand);
  const Strided<const In, 3> lines = k_major ? operand : transposed(operand);
  return {k_major, lines.stride[2] == 1 && row_alignment(lines) >= 16};
}

inline constexpr int most_fragments_warps = 16;

struct FragmentsBlock {
  int matrices;      // Enough to fill a sector where the batch index runs fastest, and otherwise 1.
  int down, across;  // Strips of a and of b.
  int stages;
  StripLayout a, b;
  int stage_pitch, sums_pitch;  // From one matrix to the next, in elements.
  int shared_bytes;
  int shortfall = 0;  // The columns that the last a lacks, where the batch is a split product.
};

// What the interleaved kernel takes at once of a batch-fastest operand.
inline constexpr int slab_matrices = 16;
inline constexpr int slab_depth = 8;

// Whether such matrices can be moved 16 bytes at a time.
template <class U>
bool moves_in_packs(const Strided<U, 3>& x) {
  return x.stride[0] == 1 && (x.extent[0] | x.stride[1] | x.stride[2]) % (16 / sizeof(U)) == 0 &&
         reinterpret_cast<std::uintptr_t>(x.data) % 16 == 0;
}

// The same product with a c that lies by rows, or by columns.
template <class Problem>
Problem with_c_by_rows(bool by_rows, const Problem& p) {
  const bool is_by_rows = p.m() == 1 || (p.n() > 1 && detail::lies_by_rows(p.c));
  return is_by_rows == by_rows ? p : detail::transposed_form(p);
}

}  // namespace kiln::cuda::batched_gemm

namespace kiln::cuda {

namespace sm80 {
Launcher<ops::BatchedGemm> launch_gemm_tiles;
}
namespace sm90 {
Launcher<ops::BatchedGemm> launch_gemm_tiles, launch_gemm_interleaved;
}
namespace sm100 {
Launcher<ops::BatchedGemm> launch_gemm_tiles, launch_paired_gemm_tiles, launch_gemm_interleaved;
}

}  // namespace kiln::cuda
