// Copies triangles between a batch-fastest layout and contiguous matrices. A block that worked on
// one matrix of such a batch would use 4 or 8 bytes of each 32 that it moved. Here a warp takes the
// same slice of 32 neighbouring lines and turns them in shared memory. Both sides then move in
// whole cache lines, which matters because the L2 cache's rate of requests is the limit.

#include "cholesky/launchers.hpp"
#include "ptx/dependent_launch.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int warps = 4;
constexpr int packs = cache_line / 16;  // In a slice.

template <class T>
struct Slice {
  static constexpr int pack = 16 / sizeof(T);
  static constexpr int entries = packs * pack;
  Pack<T, pack> at[packs];

  __device__ T& operator[](int entry) { return at[entry / pack].at[entry % pack]; }
};

// Bit k is set if begin ≤ k < end.
__device__ unsigned bits_between(int begin, int end) {
  const auto below = [](int count) { return __funnelshift_lc(~0U, 0, max(count, 0)); };
  return below(end) & ~below(begin);
}

// Eight lanes together move each lane's slice, between its `slot` and its `address`. They move
// whole sectors, since one that is written in part would have to be read first.
template <bool Store, class T, class Slot>
__device__ void move_slices(Slot* slots, T* address, unsigned wanted) {
  constexpr int pack = Slice<T>::pack;
  constexpr unsigned sector = (1U << 2 * pack) - 1;
  const int lane = threadIdx.x % warp_size;
  const int part = lane % packs;
  Pack<T, pack> moved[packs] = {};
#pragma unroll
  for (int i = 0; i < packs; ++i) {
    const int owner = i * (warp_size / packs) + lane / packs;
    T* const start = reinterpret_cast<T*>(
        __shfl_sync(all_lanes, reinterpret_cast<std::uintptr_t>(address), owner));
    if ((__shfl_sync(all_lanes, wanted, owner) >> part / 2 * 2 * pack & sector) == 0) continue;
    if constexpr (Store) {
      store_pack(start + part * pack, slots[owner][part]);
    } else {
      moved[i] = load_pack<pack>(start + part * pack);
    }
  }
#pragma unroll
  for (int i = 0; i < packs && !Store; ++i)
    slots[i * (warp_size / packs) + lane / packs][part] = moved[i];
}

// Reads `spread` if it is const, and writes it otherwise. Lines run along the last index. `upper`
// says which side of the diagonal holds the triangle.
template <class T, class U>
__global__ __launch_bounds__(warps* warp_size) void regroup_kernel(Strided<U, 3> spread,
                                                                   Copies<T> copies, bool upper,
                                                                   OtherTriangle other,
                                                                   unsigned blocks_per_slice) {
  using P = Slice<T>;
  __shared__ Pack<T, P::pack> staged[warps * warp_size][packs + 1];  // Padded against conflicts.
  auto* const slots = staged + threadIdx.x / warp_size * warp_size;

  const auto batch = static_cast<unsigned>(spread.extent[0]);
  const auto n = static_cast<int>(spread.extent[1]);
  const unsigned item = blockIdx.x % blocks_per_slice * blockDim.x + threadIdx.x;
  const unsigned matrix = item % batch;
  const unsigned line = item / batch;
  const unsigned start = blockIdx.x / blocks_per_slice * P::entries;
  const int diagonal = static_cast<int>(line - start);
  const unsigned inside = line < n ? bits_between(0, min(n - start, P::entries)) : 0;
  const unsigned triangle =
      inside & (upper ? bits_between(diagonal, P::entries) : bits_between(0, diagonal + 1));
  const bool any = __any_sync(all_lanes, triangle != 0);
  const unsigned written = other == OtherTriangle::zero ? inside : triangle;
  if (!any && other == OtherTriangle::keep) return;

  ptx::grid_dependency_sync();
  U* address = &spread(matrix, line, start);
  T* const copy = &tile_at(slice(copies.matrices, matrix), copies.packed, line / tile_size,
                           start / tile_size)(line % tile_size, start % tile_size);
  P slice{};
  if constexpr (std::is_const_v<U>) {
#pragma unroll
    for (int k = 0; k < P::entries; ++k, address += spread.stride[2]) {
      if (triangle >> k & 1) slice[k] = __ldcs(address);
    }
#pragma unroll
    for (int i = 0; i < packs; ++i) staged[threadIdx.x][i] = slice.at[i];
    __syncwarp();
    move_slices<true>(slots, copy, triangle);
  } else {
    if (any) {
      move_slices<false>(slots, copy, triangle);
      __syncwarp();
#pragma unroll
      for (int i = 0; i < packs; ++i) slice.at[i] = staged[threadIdx.x][i];
    }
#pragma unroll
    for (int k = 0; k < P::entries; ++k, address += spread.stride[2]) {
      if (written >> k & 1) __stcs(address, triangle >> k & 1 ? slice[k] : T{0});
    }
  }
}

template <class T, class U>
cudaError_t regroup(const Strided<U, 3>& spread, const Copies<T>& copies, OtherTriangle other,
                    cudaStream_t stream) {
  const bool down = copies.matrices.stride[1] < copies.matrices.stride[2];
  const Index n = spread.extent[1];
  const Index blocks_per_slice = ceil_div(spread.extent[0] * n, warps * warp_size);
  return start(regroup_kernel<T, U>,
               {blocks_per_slice * ceil_div(n, Slice<T>::entries), warps * warp_size, 0,
                !std::is_const_v<U>},
               stream, down ? transposed(spread) : spread,
               down ? Copies<T>{transposed(copies.matrices), copies.packed} : copies, down, other,
               static_cast<unsigned>(blocks_per_slice));
}

}  // namespace

cudaError_t gather(Any<ops::Cholesky> given, void* memory, const CholeskyPlan& plan,
                   cudaStream_t stream) {
  return given.visit([&](const auto& p) {
    return regroup(p.a, copies_at(memory, plan, p), OtherTriangle::keep, stream);
  });
}

cudaError_t scatter(Any<ops::Cholesky> given, void* memory, const CholeskyPlan& plan,
                    OtherTriangle other, cudaStream_t stream) {
  return given.visit(
      [&](const auto& p) { return regroup(p.l, copies_at(memory, plan, p), other, stream); });
}

}  // namespace kiln::cuda
