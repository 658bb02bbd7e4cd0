#pragma once

// Large products of doubles. The fp64 tile product would first pack its operands, which takes as
// long as a third of a product of order 512. Here four producer warps copy strips straight into its
// ring, and a consumer warp holds 64 by 32 sums. No tile waits for another, so blocks take them in
// turn.

#include <cuda_pipeline_primitives.h>

#include "batched_gemm/square.cuh"
#include "batched_gemm/tiles/order.cuh"

namespace kiln::cuda::batched_gemm {

inline constexpr int producer_threads = tile_threads - consumer_threads;
inline constexpr int double_stages = 3;
inline constexpr int tile_strips = tile_size / strip_rows;
static_assert(chunk_bytes == tile_strips * strip_size * sizeof(double));

struct DoublesShared {
  Ring<double_stages> ring;
  // The registers hold partial sums, which start from zero and then join the totals here.
  Pair<double> totals[32][consumer_threads];
};

class DoubleWarpTile {
 public:
  __device__ explicit DoubleWarpTile(DoublesShared& shared) : totals_(shared.totals) {}

  static __device__ int row() { return warp_index() % 2 * down * square_side; }
  static __device__ int column() { return warp_index() / 2 * across * square_side; }

  // Adds the product of a stage's two chunks.
  template <bool KMajorA, bool KMajorB>
  __device__ __forceinline__ void add(const double* a, const double* b) {
#pragma unroll
    for (int k = 0; k < strip_depth; k += core_size) {
      Quad<double> right[across];
#pragma unroll
      for (int j = 0; j < across; ++j)
        right[j] = Quad<double>::load<KMajorB>(b, j * square_side, k);
#pragma unroll
      for (int i = 0; i < down; ++i) {
        const auto left =
            Quad<double>::load<KMajorA>(a + i / 2 * strip_size, i % 2 * square_side, k);
#pragma unroll
        for (int j = 0; j < across; ++j) sums_[i][j].add(left, right[j]);
      }
    }
  }

  // Ends a partial sum.
  __device__ __forceinline__ void set_aside() {
    gather();
    for_each_pair([](double* sums, Pair<double>& total) {
      total = {{sums[0], sums[1]}};
      sums[0] = sums[1] = 0;
    });
    has_totals_ = true;
  }

  __device__ __forceinline__ void store(const Strided<double, 2>& c, double alpha, double beta) {
    gather();
    store_squares(sums_, c, alpha, beta);
  }

 private:
  static constexpr int down = 4;
  static constexpr int across = 2;

  template <class Visit>
  __device__ __forceinline__ void for_each_pair(const Visit& visit) {
#pragma unroll
    for (int at = 0; at < 4 * down * across; ++at) {
      visit(&sums_[at / 8][at / 4 % 2].fragment[at / 2 % 2][at % 2 * 2], totals_[at][threadIdx.x]);
    }
  }

  __device__ __forceinline__ void gather() {
    if (!has_totals_) return;
    for_each_pair([](double* sums, Pair<double> total) {
      sums[0] += total.at[0];
      sums[1] += total.at[1];
    });
  }

  Square<double> sums_[down][across] = {};
  Pair<double> (*totals_)[consumer_threads];
  bool has_totals_ = false;
};

// A partial sum has at most an eighth of the chunks, which keeps GEMM's rule from K = 256 on.
template <bool KMajorA, bool KMajorB>
__device__ __forceinline__ void multiply_chunks(DoubleWarpTile& tile,
                                                RingCursor<double_stages>& ring, int chunks) {
  const int longest = min(max(chunks / 8, 1), 32);
  const int first_a = DoubleWarpTile::row() * strip_depth;
  const int first_b = (tile_size + DoubleWarpTile::column()) * strip_depth;
#pragma unroll 1
  for (int left = chunks;; left -= longest) {
#pragma unroll 1
    for (int count = min(left, longest); count > 0; --count) {
      const auto* const stage = reinterpret_cast<const double*>(ring.take());
      tile.add<KMajorA, KMajorB>(stage + first_a, stage + first_b);
      ring.release_after_reading();
    }
    if (left <= longest) return;
    tile.set_aside();
  }
}

// Each architecture has a `Product` of its own, so that the linker keeps both kernels.
template <class Product>
__global__ __launch_bounds__(tile_threads, 1) void double_tiles_kernel(
    const __grid_constant__ BatchedGemmProblem<double, double> p, TileOrder order, StripLayout a,
    StripLayout b) {
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<DoublesShared*>(memory);
  if (threadIdx.x == 0) shared.ring.init(producer_threads);
  __syncthreads();

  RingCursor ring(shared.ring);
  const auto chunks = static_cast<int>(ceil_div(p.k(), strip_depth));
  if (warp_index() < tile_warps) {
    ptx::grow_registers<232>();
#pragma unroll 1
    for (unsigned number = blockIdx.x; number < order.count(); number += gridDim.x) {
      DoubleWarpTile tile(shared);
      with_layouts(a, b, [&](auto k_major_a, auto k_major_b) {
        multiply_chunks<k_major_a, k_major_b>(tile, ring, chunks);
      });
      const TileTask task = order.task(number).afresh();
      tile.store(block(slice(p.c, task.matrix), task.row * tile_size + tile.row(),
                       task.column * tile_size + tile.column(), tile_size, tile_size),
                 p.alpha, p.beta);
    }
    return;
  }
  ptx::shrink_registers<40>();
  const int own = warp_index() - tile_warps;
#pragma unroll 1
  for (unsigned number = blockIdx.x; number < order.count(); number += gridDim.x) {
    const TileTask task = order.task(number);
    const int row = task.row * tile_size + own * strip_rows;
    const int column = task.column * tile_size + own * strip_rows;
    StripCopier<double> from_a(p.a, a, task.matrix, row, lane_index());
    StripCopier<double> from_b(transposed(p.b), b, task.matrix, column, lane_index());
#pragma unroll 1
    for (auto left = static_cast<int>(p.k()); left > 0; left -= strip_depth) {
      ring.fill_together([&](char* stage) {
        double* const strip = reinterpret_cast<double*>(stage) + own * strip_size;
        from_a.start(p.a, a, static_cast<int>(p.m()) - row, left, lane_index(), strip);
        from_b.start(transposed(p.b), b, static_cast<int>(p.n()) - column, left, lane_index(),
                     strip + tile_strips * strip_size);
      });
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

template <class Product>
cudaError_t start_doubles(const BatchedGemmProblem<double, double>& p, const Queue& queue) {
  const TileOrder order{static_cast<int>(p.batch()), tiles_in(p.m()), tiles_in(p.n())};
  KILN_TRY(allow_shared(double_tiles_kernel<Product>, sizeof(DoublesShared)));
  return start(double_tiles_kernel<Product>,
               {std::min<Index>(order.count(), queue.device.multiprocessors), tile_threads,
                sizeof(DoublesShared)},
               queue.stream, p, order, strip_layout(p.a), strip_layout(transposed(p.b)));
}

}  // namespace kiln::cuda::batched_gemm
