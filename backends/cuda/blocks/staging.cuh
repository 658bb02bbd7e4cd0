#pragma once

// A block moves small matrices through shared memory, so that any layout is read and written in
// whole lines. A layout G has `matrices` triangles (a power of two), `pitch` apart, of order up to
// `size`.

#include <cuda_pipeline_primitives.h>

#include <kiln/cuda/shapes.hpp>

#include "blocks/scalar.cuh"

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

// The two directions in which an entry moves. Testing `wanted` last lets the moves of a strip
// overlap, where a test around each would become a branch.
template <class T>
struct Fetch {
  T* staged;
  __device__ void operator()(const T* address, int slot, bool, bool wanted = true) const {
    if (wanted) __pipeline_memcpy_async(&staged[slot], address, sizeof(T));
  }
};

template <class T>
struct Store {
  const T* staged;
  __device__ void operator()(T* address, int slot, bool is_lower, bool wanted = true) const {
    const T value = is_lower ? whole_numbers(staged)[slot] : T{0};
    if (wanted) *whole_numbers(address) = value;
  }
};

// A sweep calls `visit(address, slot, is_lower)` for the lower triangles, or the whole, of a
// block's matrices. Neighbouring threads take the index that runs fastest in memory. Here that is
// the batch's, and `takes(matrix)` chooses among the block's matrices.
template <class G, class U, class Takes, class Visit>
__device__ void sweep_batch_fastest(const G& g, const Strided<U, 3>& m, Index first,
                                    const Takes& takes, bool whole, const Visit& visit) {
  const auto n = static_cast<unsigned>(m.extent[1]);
  const int matrix = threadIdx.x % g.matrices;
  const bool taken = takes(matrix);
  for (unsigned i = threadIdx.x / g.matrices; i < n && taken; i += staging_threads / g.matrices) {
    U* address = &m(first + matrix, i, 0);
    const int slot = matrix * g.pitch + packed(i, 0);
#pragma unroll 4
    for (unsigned j = 0; j < (whole ? n : i + 1); ++j, address += m.stride[2])
      visit(address, slot + j, j <= i);
  }
}

// Sweeps `count` matrices of any layout.
template <class G, class U, class Visit>
__device__ void sweep(const G& g, const Strided<U, 3>& m, Index first, int count, bool whole,
                      const Visit& visit) {
  if (is_batch_fastest(m)) {
    const auto takes = [&](int matrix) { return matrix < count; };
    return sweep_batch_fastest(g, m, first, takes, whole, visit);
  }
  const auto n = static_cast<unsigned>(m.extent[1]);
  // A thread keeps its place in the matrix, and so finds it only once. Small matrices are taken
  // several at a time.
  const bool across = m.stride[2] <= m.stride[1];
  const unsigned entries = whole ? n * n : packed(n, 0);
  const int sets = g.size > 12 ? 1 : max(1U, staging_threads / max(1U, entries));
  for (unsigned item = threadIdx.x; item < sets * entries; item += staging_threads) {
    const int set = g.size > 12 ? 0 : item / entries;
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

inline constexpr int strip_lines = 8;

// Visits entry `at` of a strip of rows, or of columns, from `line` on.
template <bool Across, class U, class Visit>
__device__ void sweep_strip(const Strided<U, 2>& lines, int line, int at, int first_slot,
                            bool whole, const Visit& visit) {
  // Bit k stands for line + k.
  const auto before = [&](int end) { return (1U << min(max(end - line, 0), strip_lines)) - 1; };
  const unsigned inside = before(static_cast<int>(lines.extent[0]));
  const unsigned lower = inside & (Across ? ~before(at) : before(at + 1));
  const unsigned wanted = whole ? inside : lower;
  U* address = &lines(line, at);
  __builtin_assume(__isGlobal(address));  // So that a store does not hold up the next shared load.
  int slot = first_slot + (Across ? packed(line, at) : packed(at, line));
#pragma unroll
  for (int k = 0; k < strip_lines; ++k) {
    visit(address, slot, (lower >> k & 1) != 0, (wanted >> k & 1) != 0);
    address += lines.stride[0];
    slot += Across ? line + k + 1 : 1;
  }
}

// Sweeps the matrices that `takes` chooses, which may be of mixed orders. A team of threads takes a
// strip at a time, and several teams share a matrix if there are too few to go round.
template <class G, class U, class Takes, class Visit>
__device__ void sweep_each(const G& g, const MixedOrders& mixed, const Strided<U, 3>& all,
                           Index first, const Takes& takes, bool whole, const Visit& visit) {
  const int lanes = g.size <= 8 ? 8 : g.size <= 16 ? 16 : warp_size;  // Teams must fill the block.
  const int teams = staging_threads / lanes;
  const int team = threadIdx.x / lanes;
  const int sharers = max(1, teams / g.matrices);
#pragma unroll 1
  for (int matrix = team / sharers; matrix < g.matrices; matrix += teams / sharers) {
    if (!takes(matrix)) continue;
    const Strided<U, 2> m = mixed.matrix(all, first + matrix);
    const auto n = static_cast<int>(m.extent[0]);
    const bool across = m.stride[1] <= m.stride[0];
#pragma unroll 1
    for (int at = threadIdx.x % lanes; at < n; at += lanes) {
#pragma unroll 1
      for (int line = team % sharers * strip_lines; line < n; line += sharers * strip_lines) {
        if (across) {
          sweep_strip<true>(m, line, at, matrix * g.pitch, whole, visit);
        } else {
          sweep_strip<false>(transposed(m), line, at, matrix * g.pitch, whole, visit);
        }
      }
    }
  }
}

// A warp sweeps `count` matrices on its own, a lane to each entry of a line.
template <class G, class U, class Visit>
__device__ void sweep_as_warp(const G& g, const Strided<U, 3>& all, Index first, int count,
                              bool whole, const Visit& visit) {
  const int at = threadIdx.x % warp_size;
  if (at >= all.extent[1]) return;
#pragma unroll 1
  for (int matrix = 0; matrix < count; ++matrix) {
    const Strided<U, 2> m = slice(all, first + matrix);
    if (m.stride[1] <= m.stride[0]) {
#pragma unroll
      for (int line = 0; line < G::size; line += strip_lines)
        sweep_strip<true>(m, line, at, matrix * g.pitch, whole, visit);
    } else {
#pragma unroll
      for (int line = 0; line < G::size; line += strip_lines)
        sweep_strip<false>(transposed(m), line, at, matrix * g.pitch, whole, visit);
    }
  }
}

// The same address in shared memory, by a route that keeps it in a register. The compiler would
// otherwise read it from a slow special register again for each entry of a strip.
template <class T>
__device__ T* in_register(T* shared) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  return whole_numbers(
      static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(all_lanes, address, 0))));
}

inline __device__ void await_staging(bool as_warp = false) {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  as_warp ? __syncwarp() : __syncthreads();
}

}  // namespace kiln::cuda
