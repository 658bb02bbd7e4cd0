// m, n and k ≤ 16, where memory is the limit. A block stages a few whole products, in any layout.
// Each thread then holds a 4 by 4 patch of one c, and its neighbours the same patch of others.

#include "batched_gemm/kernels.hpp"
#include "blocks/staging.cuh"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda::batched_gemm {
namespace {

// A block's matrices of one argument, in memory and staged.
template <class U>
struct Staged {
  Strided<U, 3> box;  // Its indices are in the order of their strides, the largest first.
  int slot_stride[3];
  int batch_axis;
  Index batch_stride;
  int first_slot, matrix_pitch, row_pitch, column_pitch;

  Staged(const Strided<U, 3>& all, int matrices, int first)
      : batch_axis(varies_fastest(all) ? 2 : 0),
        batch_stride(all.stride[0]),
        first_slot(first),
        matrix_pitch(all.stride[0] == 0 ? 0 : 1) {
    const bool by_rows = detail::lies_by_rows(all);
    const Strided<U, 3> lines = by_rows ? all : transposed(all);
    const int pitch = entry_pitch(all, matrices);
    const int pitches[] = {1, static_cast<int>(lines.extent[2]) * pitch, pitch};
    row_pitch = pitches[by_rows ? 1 : 2];
    column_pitch = pitches[by_rows ? 2 : 1];
    box.data = all.data;
    for (int axis = 0; axis < 3; ++axis) {
      const int to = (axis + batch_axis) % 3;
      box.extent[to] = axis > 0 ? lines.extent[axis] : batch_stride == 0 ? 1 : matrices;
      box.stride[to] = lines.stride[axis];
      slot_stride[to] = pitches[axis];
    }
  }

  __device__ int slot(int matrix, int i, int j) const {
    return first_slot + matrix * matrix_pitch + i * row_pitch + j * column_pitch;
  }

  // Calls `visit(entry, slot)` for `count` matrices from `first` on. A thread keeps its place in
  // the two faster indices, and so finds it only once.
  template <class Visit>
  __device__ __forceinline__ void sweep(Index first, int count, const Visit& visit) const {
    const auto length = static_cast<unsigned>(box.extent[2]);
    const unsigned plane = length * static_cast<unsigned>(box.extent[1]);
    const unsigned sets = max(1U, blockDim.x / plane);
    const int planes = min(static_cast<int>(box.extent[0]), batch_axis == 0 ? count : INT_MAX);
#pragma unroll 1
    for (unsigned item = threadIdx.x; item < sets * plane; item += blockDim.x) {
      const int set = item / plane;
      const int line = item % plane / length;
      const int along = item % plane % length;
      if (batch_axis == 2 && along >= count) continue;
      U* entry = &box(set, line, along) + first * batch_stride;
      __builtin_assume(__isGlobal(entry));
      int at = first_slot + set * slot_stride[0] + line * slot_stride[1] + along * slot_stride[2];
#pragma unroll 4
      for (int i = set; i < planes;
           i += sets, entry += sets * box.stride[0], at += sets * slot_stride[0])
        visit(entry, at);
    }
  }
};

template <class In, class Out>
struct Products {
  Staged<const In> a, b;
  Staged<Out> c;
  Accumulator<Out> alpha, beta;
  Index batch;
  int m, n, k;
  int matrices;
};

template <class In, class Out, class Acc>
__device__ __forceinline__ void multiply_patch(const Products<In, Out>& p, int matrix, int row,
                                               int column, Acc* staged) {
  int rows[patch_side], columns[patch_side];
#pragma unroll
  for (int at = 0; at < patch_side; ++at) {
    rows[at] = p.a.slot(matrix, min(row + at, p.m - 1), 0);
    columns[at] = p.b.slot(matrix, 0, min(column + at, p.n - 1));
  }
  Acc sum[patch_side][patch_side] = {};
#pragma unroll 2
  for (int k = 0; k < p.k; ++k) {
#pragma unroll
    for (int at = 0; at < patch_side * patch_side; ++at) {
      const int i = at / patch_side;
      const int j = at % patch_side;
      sum[i][j] = fma(staged[rows[i] + k * p.a.column_pitch],
                      staged[columns[j] + k * p.b.row_pitch], sum[i][j]);
    }
  }
#pragma unroll
  for (int at = 0; at < patch_side * patch_side; ++at) {
    const int i = at / patch_side;
    const int j = at % patch_side;
    if (row + i < p.m && column + j < p.n)
      detail::store_scaled(staged[p.c.slot(matrix, row + i, column + j)], sum[i][j], p.alpha,
                           p.beta);
  }
}

template <class In, class Out>
__global__ __launch_bounds__(most_lanes_threads,
                             4) void lanes_kernel(const __grid_constant__ Products<In, Out> p) {
  using Acc = Accumulator<Out>;
  extern __shared__ uint4 memory[];
  Acc* const staged = reinterpret_cast<Acc*>(memory);
  const Index first = Index{blockIdx.x} * p.matrices;
  const auto count = static_cast<int>(detail::smaller(p.matrices, p.batch - first));
  const auto fetch = [&](const auto* entry, int slot) {
    if constexpr (sizeof(*entry) == sizeof(Acc)) {
      __pipeline_memcpy_async(&staged[slot], entry, sizeof(Acc));
    } else {
      staged[slot] = convert<Acc>(*entry);
    }
  };
  ptx::grid_dependency_sync();
  p.a.sweep(first, count, fetch);
  p.b.sweep(first, count, fetch);
  if (p.beta != 0) p.c.sweep(first, count, fetch);
  await_staging();

  const int matrix = threadIdx.x & (p.matrices - 1);
  const unsigned patch = threadIdx.x >> (__ffs(p.matrices) - 1);
  const unsigned down = (p.m + patch_side - 1) / patch_side;
  const int column = patch / down * patch_side;
  if (matrix < count && column < p.n)
    multiply_patch(p, matrix, patch % down * patch_side, column, staged);
  __syncthreads();
  p.c.sweep(first, count, [&](Out* entry, int slot) { *entry = convert<Out>(staged[slot]); });
}

template <class In, class Out>
cudaError_t start_lanes(const BatchedGemmProblem<In, Out>& p, const LanesBlock& block,
                        const Queue& queue) {
  int slots = 0;
  const auto stage = [&](const auto& all) {
    const Staged staged(all, block.matrices, slots);
    slots += static_cast<int>(slice(all, 0).size()) * entry_pitch(all, block.matrices);
    return staged;
  };
  const Products<In, Out> products{stage(p.a),
                                   stage(p.b),
                                   stage(p.c),
                                   p.alpha,
                                   p.beta,
                                   p.batch(),
                                   static_cast<int>(p.m()),
                                   static_cast<int>(p.n()),
                                   static_cast<int>(p.k()),
                                   block.matrices};
  return start(lanes_kernel<In, Out>,
               {ceil_div(p.batch(), block.matrices), block.threads,
                static_cast<std::size_t>(block.shared_bytes), true},
               queue.stream, products);
}

}  // namespace

cudaError_t launch_lanes(Any<ops::BatchedGemm> problem, const Plan& plan, const Queue& queue) {
  return problem.visit(
      [&](const auto& p) { return start_lanes(p, plan.parameters<LanesBlock>(), queue); });
}

}  // namespace kiln::cuda::batched_gemm
