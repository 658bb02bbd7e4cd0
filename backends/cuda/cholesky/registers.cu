// n ≤ 32: one to sixteen lanes to a matrix, which hold its rows in registers. A block stages its
// matrices through shared memory, so that any layout is read and written in whole lines.

#include <cuda_pipeline_primitives.h>

#include "cholesky/kernels.hpp"
#include "cholesky/root.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = 128;

// A lower triangle is staged row by row.
__host__ __device__ constexpr int packed(int i, int j) { return i * (i + 1) / 2 + j; }

template <int Size, int Lanes>
struct Group {
  static constexpr int size = Size;
  static constexpr int lanes = Lanes;
  static constexpr int rows = Size / Lanes;  // Lane l holds rows l, l + Lanes, and so on.
  static constexpr int matrices = threads / Lanes;
  static constexpr int pitch = packed(Size, 0) | 1;  // Odd, to spread the matrices over the banks.
};

struct Place {
  int i, j;
};

// Counts through a matrix, or its lower triangle, along rows or down columns. The triangle is
// folded so that a short line and a long one make n + 1 entries.
__device__ Place place_of(unsigned entry, unsigned n, bool whole, bool across) {
  const unsigned length = whole ? n : n + 1;
  const auto last = static_cast<int>(n) - 1;
  Place at{static_cast<int>(entry / length), static_cast<int>(entry % length)};
  if (!whole && at.j > at.i) at = {last - at.i, at.j - at.i - 1};
  return across ? at : Place{last - at.j, last - at.i};
}

// Calls `visit(address, slot, is_lower)` for the lower triangles, or the whole, of `count`
// matrices. Neighbouring threads take the index that runs fastest in memory.
template <class G, class U, class Visit>
__device__ void sweep(const Strided<U, 3>& m, Index first, int count, bool whole,
                      const Visit& visit) {
  const auto n = static_cast<unsigned>(m.extent[1]);
  if (is_batch_fastest(m)) {
    const int matrix = threadIdx.x % G::matrices;
    for (unsigned i = threadIdx.x / G::matrices; i < n && matrix < count; i += G::lanes) {
      U* address = &m(first + matrix, i, 0);
      const int slot = matrix * G::pitch + packed(i, 0);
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
  const int sets = G::size > 12 ? 1 : max(1U, threads / max(1U, entries));
  for (unsigned item = threadIdx.x; item < sets * entries; item += threads) {
    const int set = G::size > 12 ? 0 : item / entries;
    const auto [i, j] = place_of(item - set * entries, n, whole, across);
    U* address = &m(first + set, i, j);
    const Index step = sets * m.stride[0];
    int slot = set * G::pitch + packed(i, j);
    const auto next = [&, is_lower = j <= i] {
      visit(address, slot, is_lower);
      address += step;
      slot += sets * G::pitch;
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

// Factors a staged matrix, padded with zeros. Returns 0, or the number (from 1) of the first
// bad pivot. Entries above the diagonal hold garbage, which never flows below it.
template <class G, class T>
__device__ int factor(T* staged, int n) {
  const int lane = threadIdx.x % G::lanes;
  T row[G::rows][G::size];
  const auto for_each_entry = [&](const auto& visit) {
#pragma unroll
    for (int r = 0; r < G::rows; ++r) {
      const int i = r * G::lanes + lane;
#pragma unroll
      for (int j = 0; j < (r + 1) * G::lanes; ++j)
        visit(row[r][j], staged + packed(i, j), i < n && (j <= r * G::lanes || j <= i));
    }
  };
  const auto entry = [&](int i, int j) {
    const T value = row[i / G::lanes][j];
    return G::lanes == 1 ? value : __shfl_sync(all_lanes, value, i % G::lanes, G::lanes);
  };

  for_each_entry([](T& value, const T* slot, bool held) { value = held ? *slot : 0; });
  int failed = 0;
#pragma unroll
  for (int j = 0; j < G::size; ++j) {
    const T pivot = entry(j, j);
    if (failed == 0 && !(pivot > 0)) failed = j + 1;
    const Root<T> root = root_of(pivot);
#pragma unroll
    for (int r = 0; r < G::rows; ++r) {
      if (r >= j / G::lanes) row[r][j] *= root.inverse;
    }
    if (lane == j % G::lanes) row[j / G::lanes][j] = root.value;
#pragma unroll
    for (int k = 0; k < G::size; ++k) {
      if (k <= j) continue;
      const T above = entry(k, j);
#pragma unroll
      for (int r = 0; r < G::rows; ++r) {
        if (r >= k / G::lanes) row[r][k] = fma(-row[r][j], above, row[r][k]);
      }
    }
  }
  for_each_entry([](const T& value, T* slot, bool held) {
    if (held) *slot = value;
  });
  return failed <= n ? failed : 0;
}

// The compiler would give the largest group far more registers than it needs.
template <class T, class G>
constexpr int resident_blocks = G::size < largest_in_registers ? 0
                                : sizeof(T) == 4               ? 4
                                                               : 3;

template <class T, class G>
__global__ __launch_bounds__(threads,
                             resident_blocks<T, G>) void registers_kernel(CholeskyProblem<T> p) {
  __shared__ T staged[G::matrices * G::pitch];
  const Index first = Index{blockIdx.x} * G::matrices;
  const auto count = static_cast<int>(detail::smaller(G::matrices, p.info.extent[0] - first));

  sweep<G>(p.a, first, count, false, [&](const T* address, int slot, bool) {
    __pipeline_memcpy_async(&staged[slot], address, sizeof(T));
  });
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();

  // Lanes past the end of the batch factor an empty matrix, to stay in step with their warp.
  const int matrix = threadIdx.x / G::lanes;
  const int n = matrix < count ? static_cast<int>(p.a.extent[1]) : 0;
  const int failed = factor<G>(staged + matrix * G::pitch, n);
  if (matrix < count && threadIdx.x % G::lanes == 0) p.info(first + matrix) = failed;
  __syncthreads();

  sweep<G>(p.l, first, count, p.other == OtherTriangle::zero,
           [&](T* address, int slot, bool is_lower) { *address = is_lower ? staged[slot] : 0; });
}

template <int Size, int Lanes, class T>
cudaError_t start_group(const CholeskyProblem<T>& p, cudaStream_t stream) {
  using G = Group<Size, Lanes>;
  return start(registers_kernel<T, G>, {ceil_div(p.info.size(), G::matrices), threads}, stream, p);
}

}  // namespace

template <class T>
cudaError_t factor_in_registers(const CholeskyProblem<T>& p, cudaStream_t stream) {
  const Index n = p.a.extent[1];
  if (n <= 4) return start_group<4, 1>(p, stream);
  if (n <= 8) return start_group<8, 1>(p, stream);
  if (n <= 12) return start_group<12, 2>(p, stream);
  if (n <= 16) return start_group<16, 4>(p, stream);
  if (n <= 24) return start_group<24, 8>(p, stream);
  return start_group<largest_in_registers, 2 * sizeof(T)>(p, stream);
}

template cudaError_t factor_in_registers(const CholeskyProblem<float>&, cudaStream_t);
template cudaError_t factor_in_registers(const CholeskyProblem<double>&, cudaStream_t);

}  // namespace kiln::cuda
