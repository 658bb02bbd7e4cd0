#pragma once

// Batch-fastest floats and doubles, in fp64 on mma.sync. L2 serves only so many requests, however
// short, so a task is a tile of only 32 by 32, of 16 neighbouring matrices. Four producer warps
// copy slabs into a ring, and go on to the next task while the consumers store. A consumer warp
// holds the sums of two matrices.

#include <cuda_pipeline_primitives.h>

#include "batched_gemm/interleaved/slab.cuh"
#include "blocks/tile_product/contract.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/roles.cuh"

namespace kiln::cuda::batched_gemm {

static_assert(slab_matrices == 2 * tile_warps && slab_depth == core_size);

template <class T, int StageCount>
struct InterleavedJob {
  static constexpr int producers = tile_threads - consumer_threads;
  using Stages = RingCursor<StageCount, sizeof(Slab<T>)>;

  struct Shared {
    Slab<T> results;
    Ring<StageCount, sizeof(Slab<T>)> ring;  // A stage has slabs of a and of bᵀ, or one of c.
  };

  BatchedGemmProblem<T, T> p;
  unsigned down, across, tasks;
  bool a_in_packs, b_in_packs, c_in_packs;

  explicit InterleavedJob(const BatchedGemmProblem<T, T>& problem)
      : p(problem),
        down(ceil_div(p.m(), strip_rows)),
        across(ceil_div(p.n(), strip_rows)),
        tasks(ceil_div(p.batch(), slab_matrices) * down * across),
        a_in_packs(moves_in_packs(p.a)),
        b_in_packs(moves_in_packs(p.b)),
        c_in_packs(moves_in_packs(p.c)) {}

  // The tiles share the fragments of c evenly.
  __device__ Window task(unsigned number) const {
    const auto edge = [](unsigned at, unsigned tiles, Index extent, unsigned unit) {
      const unsigned units = (static_cast<unsigned>(extent) + unit - 1) / unit;
      const unsigned before = at * (units / tiles) + min(at, units % tiles);
      return min(static_cast<int>(before * unit), static_cast<int>(extent));
    };
    const unsigned i = number % down;
    const unsigned j = number / down % across;
    const int row = edge(i, down, p.m(), warp_rows);
    const int column = edge(j, across, p.n(), core_size);
    return {static_cast<int>(number / (down * across) * slab_matrices), row, column,
            edge(i + 1, down, p.m(), warp_rows) - row,
            edge(j + 1, across, p.n(), core_size) - column};
  }

  __device__ __forceinline__ void feed(const Window& tile, Stages& ring) const {
    const auto depth = static_cast<int>(p.k());
#pragma unroll 1
    for (int k = 0; k < depth; k += core_size) {
      ring.fill_together([&](char* stage) {
        auto* const slabs = reinterpret_cast<Slab<T>*>(stage);
        fetch(p.a, a_in_packs, {tile.matrix, tile.row, k, tile.rows, depth - k}, slabs[0]);
        fetch(transposed(p.b), b_in_packs, {tile.matrix, tile.column, k, tile.columns, depth - k},
              slabs[1]);
      });
    }
#pragma unroll 1
    for (int j = 0; j < tile.columns && p.beta != 0; j += core_size) {
      ring.fill_together([&](char* stage) {
        fetch(p.c, c_in_packs, from_column(tile, j), *reinterpret_cast<Slab<T>*>(stage));
      });
    }
  }

  __device__ __forceinline__ void compute(const Window& tile, Stages& ring,
                                          Slab<T>& results) const {
    Sums sums = {};
#pragma unroll 1
    for (auto left = static_cast<int>(p.k()); left > 0; left -= core_size) {
      const auto* const slabs = reinterpret_cast<const Slab<T>*>(ring.take());
      add_products(sums, slabs[0], slabs[1], tile);
      ring.release_after_reading();
    }
#pragma unroll
    for (int j = 0; j < strip_rows / core_size; ++j) {
      if (j * core_size >= tile.columns) break;
      const auto* const old = p.beta != 0 ? reinterpret_cast<const Slab<T>*>(ring.take()) : nullptr;
      ptx::sync(1, consumer_threads);
#pragma unroll
      for (int at = 0; at < 8; ++at) {
        Pair<T> pair{};
        if (p.beta != 0) pair = load_pack<2>(own(*old, at / 2 * core_size, at % 2));
#pragma unroll
        for (int m = 0; m < 2; ++m)
          pair.at[m] =
              fma(p.alpha, static_cast<T>(sums[at / 4][j][m][at % 4]), p.beta * pair.at[m]);
        store_pack(own(results, at / 2 * core_size, at % 2), pair);
      }
      if (p.beta != 0) ring.release_after_reading();
      ptx::sync(1, consumer_threads);
      store(from_column(tile, j * core_size), results);
    }
  }

 private:
  using Sums = double[2][4][2][4];  // By a fragment's row and column, and by matrix.

  // A lane's entry of its warp's two matrices.
  template <class Self>
  static __device__ auto* own(Self& slab, int row, int odd) {
    return Slab<T>::at(slab, threadIdx.x / warp_size * 2, row, odd, lane_index());
  }

  static __device__ Window from_column(const Window& w, int column) {
    return {w.matrix, w.row, w.column + column, w.rows, w.columns - column};
  }

  // Columns past the end become zeros.
  template <class U>
  static __device__ __forceinline__ void fetch(const Strided<U, 3>& x, bool in_packs,
                                               const Window& w, Slab<T>& slab) {
    const auto copy = [&](auto width) {
      constexpr int bytes = decltype(width)::value * sizeof(T);
      slab.template sweep<decltype(width)::value, producers>(
          x, w, threadIdx.x - consumer_threads, [](const T* entry, T* slot, bool inside) {
            ptx::copy_async<bytes>(slot, entry, inside ? bytes : 0);
          });
    };
    in_packs ? copy(std::integral_constant<int, Slab<T>::pack>{})
             : copy(std::integral_constant<int, 1>{});
  }

  __device__ __forceinline__ void store(const Window& w, Slab<T>& slab) const {
    if (c_in_packs) {
      return slab.template sweep<Slab<T>::pack, consumer_threads>(
          p.c, w, threadIdx.x, [](T* entry, const T* slot, bool inside) {
            // The compiler would split an ordinary store.
            if (inside)
              __stwb(reinterpret_cast<uint4*>(entry), *reinterpret_cast<const uint4*>(slot));
          });
    }
    slab.template sweep<1, consumer_threads>(p.c, w, threadIdx.x,
                                             [](T* entry, const T* slot, bool inside) {
                                               if (inside) *entry = *slot;
                                             });
  }

  // Doubles start each slab's sum from zero, which keeps GEMM's accuracy rule at any depth.
  static __device__ __forceinline__ void add_products(Sums& sums, const Slab<T>& a,
                                                      const Slab<T>& b, const Window& tile) {
    double left[2][2][4];
#pragma unroll
    for (int at = 0; at < 8; ++at) {
      const Pair<T> pair =
          load_pack<2>(own(a, at / 4 * warp_rows + at % 2 * core_size, at / 2 % 2));
#pragma unroll
      for (int m = 0; m < 2; ++m) left[at / 4][m][at % 4] = pair.at[m];
    }
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if (j * core_size >= tile.columns) break;
      const Pair<T> even = load_pack<2>(own(b, j * core_size, 0));
      const Pair<T> odd = load_pack<2>(own(b, j * core_size, 1));
      const double right[2][2] = {{even.at[0], odd.at[0]}, {even.at[1], odd.at[1]}};
#pragma unroll
      for (int at = 0; at < 4; ++at) {
        if (at / 2 * warp_rows >= tile.rows) break;
        double(&sum)[4] = sums[at / 2][j][at % 2];
        double fresh[4] = {};
        ptx::mma(sizeof(T) == 4 ? sum : fresh, left[at / 2][at % 2], right[at % 2]);
#pragma unroll
        for (int e = 0; e < 4 && sizeof(T) == 8; ++e) sum[e] += fresh[e];
      }
    }
  }
};

// Each architecture has a `Tag` of its own, so that the linker keeps both kernels.
template <class Tag, class Job>
__global__ __launch_bounds__(tile_threads,
                             1) void interleaved_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<typename Job::Shared*>(memory);
  if (threadIdx.x == 0) shared.ring.init(Job::producers);
  __syncthreads();

  RingCursor ring(shared.ring);
  if (warp_index() < tile_warps) {
    ptx::grow_registers<224>();
#pragma unroll 1
    for (unsigned number = blockIdx.x; number < job.tasks; number += gridDim.x)
      job.compute(job.task(number), ring, shared.results);
    return;
  }
  ptx::shrink_registers<56>();
#pragma unroll 1
  for (unsigned number = blockIdx.x; number < job.tasks; number += gridDim.x)
    job.feed(job.task(number), ring);
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

template <class Tag, int StageCount, class T>
cudaError_t start_interleaved(const BatchedGemmProblem<T, T>& p, const Queue& queue) {
  using Job = InterleavedJob<T, StageCount>;
  constexpr std::size_t shared_bytes = sizeof(typename Job::Shared);
  static_assert(shared_bytes <= most_shared_bytes);
  const Job job(p);
  KILN_TRY(allow_shared(interleaved_kernel<Tag, Job>, shared_bytes));
  return start(
      interleaved_kernel<Tag, Job>,
      {std::min<Index>(job.tasks, queue.device.multiprocessors), tile_threads, shared_bytes},
      queue.stream, job);
}

template <class Tag>
cudaError_t launch_interleaved(Any<ops::BatchedGemm> problem, const Queue& queue) {
  return problem.visit([&](const auto& p) {
    if constexpr (sizeof(*p.a.data) == 2) {
      return cudaErrorNotSupported;
    } else {
      // Copies of single entries pass through L1, which has what the ring leaves of its memory.
      constexpr int most = (most_shared_bytes / sizeof(Slab<decltype(p.alpha)>) - 1) / 2;
      return moves_in_packs(p.a) && moves_in_packs(p.b)
                 ? start_interleaved<Tag, most>(p, queue)
                 : start_interleaved<Tag, (most + 1) / 2>(p, queue);
    }
  });
}

}  // namespace kiln::cuda::batched_gemm
