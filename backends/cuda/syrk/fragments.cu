// n ≤ 128, on the fp64 tensor cores whatever the type: a block takes a matrix. Its operand passes
// through shared memory 32 columns at a time, and each warp holds a few 16 by 16 tiles of c.

#include <cuda_pipeline_primitives.h>

#include "blocks/fragment_epilogue.cuh"
#include "blocks/staging.cuh"
#include "blocks/warp_tile.cuh"
#include "syrk/kernels.hpp"

namespace kiln::cuda::syrk {
namespace {

constexpr int most_warps = 8;
constexpr int slice_cores = 4;
constexpr int slice_depth = slice_cores * core_size;
constexpr int stages = 3;

// 8 rows of a slice, as core matrices.
template <class T>
using SliceRows = Pair<T>[slice_cores][warp_size];

// Neighbouring lanes take the index that runs fastest in memory. What does not count becomes zero.
template <class T>
__device__ __forceinline__ void fetch_slice(const Strided<const T, 2>& a, Index first, bool lower,
                                            int cores, SliceRows<T>* to) {
  const bool by_rows = llabs(a.stride[1]) <= llabs(a.stride[0]);
  const int along = lane_index() % core_size;
  const int across = lane_index() / core_size;
  const int left = static_cast<int>(detail::smaller(slice_depth, a.extent[1] - first));
#pragma unroll 1
  for (int core = threadIdx.x / warp_size; core < cores; core += blockDim.x / warp_size) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int i = by_rows ? 4 * half + across : along;
      const int k = by_rows ? along : 4 * half + across;
      const int row = core * core_size + i;
      const int end = row >= a.extent[0] ? 0
                      : lower            ? min(left, row + 1 - static_cast<int>(first))
                                         : left;
      const T* entry = &a(row, first + k);
      T* const slot = to[core][0][0].at + i * core_size + k;
#pragma unroll
      for (int b = 0; b < slice_cores; ++b, entry += core_size * a.stride[1]) {
        if (b * core_size + k < end) {
          __pipeline_memcpy_async(slot + b * core_size * core_size, entry, sizeof(T));
        } else {
          slot[b * core_size * core_size] = 0;
        }
      }
    }
  }
}

// The tile of the lower triangle with this number, counting row by row.
__device__ Place place_in_triangle(int number) {
  int i = 0;
  while (packed(i + 1, 0) <= number) ++i;
  return {i, number - packed(i, 0)};
}

template <class T, int Held>
constexpr int resident = Held == 1 ? 3 : resident_or_on_80(2, sizeof(T) == 8 && Held > 4 ? 1 : 2);

template <class T, int Held>
__global__ __launch_bounds__(most_warps* warp_size, resident<T, Held>) void fragments_kernel(
    const __grid_constant__ RankKForm<T> p) {
  extern __shared__ uint4 memory[];
  const Strided<const T, 2> a = p.lower_operand(blockIdx.x);
  const auto down = static_cast<int>(ceil_div(a.extent[0], warp_rows));
  const auto slices = static_cast<int>(ceil_div(a.extent[1], slice_depth));
  const auto stage = [&](int slice) {
    return reinterpret_cast<SliceRows<T>*>(memory) + slice % stages * 2 * down;
  };
  const auto fetch = [&](int slice) {
    if (slice < slices)
      fetch_slice(p.lower_operand(afresh(blockIdx.x)), Index{slice} * slice_depth, p.triangular,
                  2 * down, stage(slice));
    __pipeline_commit();
  };
#pragma unroll 1
  for (int slice = 0; slice < stages - 1; ++slice) fetch(slice);

  Place place[Held];
#pragma unroll
  for (int t = 0; t < Held; ++t)
    place[t] = place_in_triangle(warp_index() + t * (blockDim.x / warp_size));
  Fragment<double> total[Held][2] = {};
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice) {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();
    fetch(slice + stages - 1);
    const SliceRows<T>* const rows = stage(slice);
    const Index left = a.extent[1] - Index{slice} * slice_depth;
#pragma unroll
    for (int t = 0; t < Held; ++t) {
      const auto [i, j] = place[t];
      if (i >= down || (p.triangular && slice * slice_depth >= (j + 1) * warp_rows)) continue;
#pragma unroll
      for (int b = 0; b < slice_cores; b += 2) {
        if (b * core_size >= left) break;
        const auto core = [&](int row, int side) {
          return pair_as<double>(rows[row][b + side][lane_index()]);
        };
        const Fragment<double> x[] = {{{core(2 * i, 0), core(2 * i + 1, 0)}},
                                      {{core(2 * i, 1), core(2 * i + 1, 1)}}};
#pragma unroll
        for (int h = 0; h < 2; ++h) {
          // Floats have digits to spare, and doubles are summed 16 terms at a time.
          const FragmentB<double> y{core(2 * j + h, 0), core(2 * j + h, 1)};
          total[t][h] =
              sizeof(T) == 4 ? minus_product(total[t][h], x, y) : minus_sum(total[t][h], x, y);
        }
      }
    }
  }

  const Strided<T, 2> c = p.lower_result(afresh(blockIdx.x));
#pragma unroll
  for (int t = 0; t < Held; ++t) {
    const auto [i, j] = place[t];
    const auto tile = [&, i = i, j = j](const Strided<T, 2>& of) {
      return block(of, i * warp_rows, j * warp_rows, warp_rows, warp_rows);
    };
    if (i < down)
      store_sums<T, double>(total[t], p.alpha, p.beta, tile(c),
                            p.triangular ? tile(transposed(c)) : Strided<T, 2>{}, 0, i == j);
  }
}

template <int Held, class T>
cudaError_t start_holding(const RankKForm<T>& p, const Queue& queue) {
  const auto down = static_cast<int>(ceil_div(p.order(), warp_rows));
  const Index used = std::min<Index>(stages, ceil_div(p.depth(), slice_depth));
  KILN_TRY(allow_shared(fragments_kernel<T, Held>,
                        stages * largest_in_fragments / core_size * sizeof(SliceRows<T>)));
  const int tiles = packed(down, 0);
  const auto warps = static_cast<int>(ceil_div(tiles, ceil_div(tiles, most_warps)));
  return start(fragments_kernel<T, Held>,
               {p.batch(), warps * warp_size, used * 2 * down * sizeof(SliceRows<T>)}, queue.stream,
               p);
}

}  // namespace

cudaError_t start_fragments(Any<RankKForms> form, const Plan& /*plan*/, void* /*scratch*/,
                            const Queue& queue) {
  return form.visit([&](const auto& p) {
    return p.order() <= 3 * warp_rows ? start_holding<1>(p, queue) : start_holding<5>(p, queue);
  });
}

}  // namespace kiln::cuda::syrk
