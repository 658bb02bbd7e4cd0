// n ≤ 128, on the fp64 tensor cores whatever the type: a block packs a triangle in shared memory,
// and its warps take 16 right-hand sides at a time.

#include "blocks/packed_triangle.cuh"
#include "blocks/prefetch.cuh"
#include "blocks/warp_tile.cuh"
#include "triangular/kernels.hpp"

namespace kiln::cuda::triangular {
namespace {

constexpr int most_warps = 4;

// The blocks that a multiprocessor is to hold, which bounds their registers.
template <int Rows>
constexpr int resident = Rows > 8   ? resident_or_on_80(3, 2)
                         : Rows > 4 ? resident_or_on_80(4, 3)
                                    : 6;

// `sharers` blocks take the same matrix, and its right-hand sides in turn.
template <bool Solves, class T, int Rows>
__global__ __launch_bounds__(most_warps* warp_size, resident<Rows>) void fragments_kernel(
    const __grid_constant__ LeftForm<T> p, unsigned sharers) {
  extern __shared__ uint4 memory[];
  auto* const cores = reinterpret_cast<CoreMatrix*>(memory) + 1;
  const Index matrix = blockIdx.x / sharers;
  const Strided<const T, 2> l = p.lower(matrix);
  auto& sides = *reinterpret_cast<Strided<T, 2>*>(memory);  // The registers are needed for x.
  if (threadIdx.x == 0) sides = transposed(p.lower_sides(matrix));
  const auto n = static_cast<int>(l.extent[0]);
  const int own = warp_index() * warp_rows;
  const int together = blockDim.x / warp_size * warp_rows;
  const int live = (n + core_size - 1) / core_size;
  fetch_triangle(l, p.unit, live + live % 2, cores);
  // Two turns of right-hand sides. In doubles, the resident blocks would overfill L2.
  if (sizeof(T) == 4 && Rows > 8 && sharers == 1 && !p.from_identity)
    prefetch_tile<most_warps * warp_size>(block(p.lower_sides(matrix), 0, 0, n, 2 * together));
  finish_triangle<T>(Solves, live + live % 2, cores);
  __syncthreads();

#pragma unroll 1
  for (Index first = Index{blockIdx.x % sharers} * together + own; first < sides.extent[0];
       first += Index{sharers} * together) {
    Fragment<T> given[Rows];
    if (Solves && p.from_identity) {
      set_identity(given, static_cast<int>(first));
    } else {
      FragmentRows<T>(sides, first).read(given);
    }
    Fragment<double> x[Rows];
    scale_fragments<double>(x, Solves ? p.alpha : -p.alpha, given);
    if constexpr (Solves) {
      solve_rows<T, 0, Rows>(x, cores, live);
    } else {
      multiply_rows<T, 0, Rows>(x, cores, live);
    }
    __syncwarp();
    FragmentRows<T>(sides, afresh(first)).write(x);
  }
}

template <int Rows, class T>
cudaError_t start_rows(const LeftForm<T>& p, const Queue& queue) {
  const auto kernel =
      p.solves() ? fragments_kernel<true, T, Rows> : fragments_kernel<false, T, Rows>;
  const Index warp_tiles = ceil_div(p.order(), warp_rows);
  const Index warps =
      std::min<Index>(most_warps, std::max(warp_tiles, ceil_div(p.columns(), warp_rows)));
  // In place, a block must have read all of a triangle before any of it is written.
  const Index enough = p.from_identity ? 1 : Index{queue.device.multiprocessors} * 48 / Rows;
  const Index sharers =
      std::clamp<Index>(enough / p.batch(), 1, ceil_div(p.columns(), warps * warp_rows));
  KILN_TRY(allow_shared(kernel, (1 + cores_before(Rows)) * sizeof(CoreMatrix)));
  return start(kernel,
               {p.batch() * sharers, static_cast<int>(warps) * warp_size,
                (1 + cores_before(2 * static_cast<int>(warp_tiles))) * sizeof(CoreMatrix)},
               queue.stream, p, static_cast<unsigned>(sharers));
}

}  // namespace

cudaError_t start_fragments(Any<LeftForms> form, const Plan& /*plan*/, void* /*scratch*/,
                            const Queue& queue) {
  return form.visit([&](const auto& p) {
    if (p.order() <= 32) return start_rows<4>(p, queue);
    if (p.order() <= 64) return start_rows<8>(p, queue);
    return p.order() <= 112 ? start_rows<14>(p, queue) : start_rows<16>(p, queue);
  });
}

}  // namespace kiln::cuda::triangular
