#pragma once

// A block moves small matrices through shared memory, so that any layout is read and written in
// whole lines. A layout G has `matrices` triangles (a power of two), `pitch` apart, of order up to
// the constant `size`.

#include <cuda_pipeline_primitives.h>

#include <kiln/cuda/cholesky.hpp>

#include "runtime/kernel.cuh"

namespace kiln::cuda {

inline constexpr int staging_threads = 128;

// A lower triangle is staged row by row.
__host__ __device__ constexpr int packed(int i, int j) { return i * (i + 1) / 2 + j; }

struct Place {
  int i, j;
};

// Counts through a matrix, or its lower triangle, along rows or down columns. The triangle is
// folded so that a short line and a long one make n + 1 entries.
inline __device__ Place place_of(unsigned entry, unsigned n, bool whole, bool across) {
  const unsigned length = whole ? n : n + 1;
  const auto last = static_cast<int>(n) - 1;
  Place at{static_cast<int>(entry / length), static_cast<int>(entry % length)};
  if (!whole && at.j > at.i) at = {last - at.i, at.j - at.i - 1};
  return across ? at : Place{last - at.j, last - at.i};
}

// Calls `visit(address, slot, is_lower)` for the lower triangles, or the whole, of `count`
// matrices. Neighbouring threads take the index that runs fastest in memory.
template <class G, class U, class Visit>
__device__ void sweep(const G& g, const Strided<U, 3>& m, Index first, int count, bool whole,
                      const Visit& visit) {
  const auto n = static_cast<unsigned>(m.extent[1]);
  if (is_batch_fastest(m)) {
    const int matrix = threadIdx.x % g.matrices;
    for (unsigned i = threadIdx.x / g.matrices; i < n && matrix < count;
         i += staging_threads / g.matrices) {
      U* address = &m(first + matrix, i, 0);
      const int slot = matrix * g.pitch + packed(i, 0);
#pragma unroll 4
      for (unsigned j = 0; j < (whole ? n : i + 1); ++j, address += m.stride[2])
        visit(address, slot + j, j <= i);
    }
    return;
  }
  // A thread keeps its place in the matrix, and so finds it only once. Small matrices are taken
  // several at a time.
  const bool across = m.stride[2] <= m.stride[1];
  const unsigned entries = whole ? n * n : packed(n, 0);
  const int sets = G::size > 12 ? 1 : max(1U, staging_threads / max(1U, entries));
  for (unsigned item = threadIdx.x; item < sets * entries; item += staging_threads) {
    const int set = G::size > 12 ? 0 : item / entries;
    const auto [i, j] = place_of(item - set * entries, n, whole, across);
    U* address = &m(first + set, i, j);
    const Index step = sets * m.stride[0];
    int slot = set * g.pitch + packed(i, j);
    const auto next = [&, is_lower = j <= i] {
      visit(address, slot, is_lower);
      address += step;
      slot += sets * g.pitch;
    };
    int matrix = set;
#pragma unroll 1
    for (; matrix + 7 * sets < count; matrix += 8 * sets) {
#pragma unroll
      for (int k = 0; k < 8; ++k) next();
    }
#pragma unroll 1
    for (; matrix < count; matrix += sets) next();
  }
}

// The same where the matrices differ. `matrix_at(at)` gives one, which has its own threads, `Lanes`
// of them to a row.
template <int Lanes, class G, class MatrixAt, class Visit>
__device__ void sweep_each(const G& g, const MatrixAt& matrix_at, Index first, int count,
                           bool whole, const Visit& visit) {
  const int share = staging_threads / g.matrices;
  const int matrix = threadIdx.x / share;
  if (matrix >= count) return;
  const auto m = matrix_at(first + matrix);
  const auto n = static_cast<int>(m.extent[0]);
  const int lane = threadIdx.x % Lanes;
  const int rows = share / Lanes;
  int i = threadIdx.x % share / Lanes;
#pragma unroll 1
  for (auto* row = &m(i, lane); i < n; i += rows, row += rows * m.stride[0]) {
    const int slot = matrix * g.pitch + packed(i, lane);
    const int end = (whole ? n : i + 1) - lane;
#pragma unroll
    for (int j = 0; j < G::size; j += Lanes) {
      if (j < end) visit(row + j * m.stride[1], slot + j, lane + j <= i);
    }
  }
}

inline __device__ void await_staging() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

}  // namespace kiln::cuda
