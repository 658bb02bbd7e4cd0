#pragma once

// A triangle L of order 128 and its inverse W, in fp64 in a block's shared memory.
//
// The residual of W·b can pass that of substitution by the growth ‖|L|·|W|·|L|‖/‖L‖. So that
// decides whether the product serves as it is, needs a step of refinement, or gives way to
// substitution.

#include "blocks/packed_triangle.cuh"
#include "blocks/sizes.hpp"
#include "blocks/warp_tile.cuh"

namespace kiln::cuda::triangular {

inline constexpr int vector_threads = tile_warps * warp_size;

// Every thread of the block calls its functions.
template <class T>
class InvertedDiagonal {
 public:
  __device__ __forceinline__ void fetch(const Strided<const T, 2>& l, bool unit) {
    fetch_triangle(l, unit, rows, l_);
  }

  // Ends on a barrier.
  __device__ __forceinline__ void invert(int order) {
    finish_triangle<T>(true, rows, l_);
    if (threadIdx.x < tile_size) work_[0][threadIdx.x] = static_cast<int>(threadIdx.x) < order;
    __syncthreads();
    Fragment<double> x[rows];
    const int own = warp_index();
    set_identity(x, own * warp_rows);
    solve_rows<T, 0, rows>(x, l_);
#pragma unroll
    for (int at = 0; at < 4 * rows; ++at) {
      const int row = at / 4;
      const int column = 2 * own + at / 2 % 2;
      if (column <= row) {
        w_[start_of<Of::inverse>(row) + column][(lane_column() + at % 2) * 4 + lane_row() / 2]
            .at[lane_row() % 2] = x[row].core[at / 2 % 2].at[at % 2];
      }
    }
    multiply<Of::triangle, true>(work_[0], [&](int i, double sum) { work_[1][i] = sum; });
    __syncthreads();
    multiply<Of::inverse, true>(work_[1], [&](int i, double sum) { work_[0][i] = sum; });
    __syncthreads();
    double norm = 0;
    for (int i = lane_index(); i < tile_size; i += warp_size) norm = fmax(norm, work_[1][i]);
    for (int reach = 1; reach < warp_size; reach *= 2)
      norm = fmax(norm, __shfl_xor_sync(all_lanes, norm, reach));
    double growth = 0;
    multiply<Of::triangle, true>(work_[0], [&](int /*i*/, double sum) { growth = sum / norm; });
    const bool refines =
        __syncthreads_or(!(growth <= (sizeof(T) == 4 ? most_refined : most_direct)));
    const bool substitutes = __syncthreads_or(!(growth <= most_refined));
    if (threadIdx.x == 0) way_ = substitutes ? substitute : refines ? refine : direct;
    __syncthreads();
  }

  // Calls `done(i, x(i))` in one thread for each unknown of L·x = b.
  template <class Done>
  __device__ __forceinline__ void solve(const double* b, const Done& done) {
    if (way_ == direct) return multiply<Of::inverse, false>(b, done);
    if (way_ == substitute) return solve_slowly(b, done);
    multiply<Of::inverse, false>(b, [&](int i, double x) { work_[0][i] = x; });
    __syncthreads();
    multiply<Of::triangle, false>(work_[0], [&](int i, double sum) { work_[1][i] = b[i] - sum; });
    __syncthreads();
    multiply<Of::inverse, false>(work_[1],
                                 [&](int i, double step) { done(i, work_[0][i] + step); });
  }

 private:
  static constexpr int rows = tile_size / core_size;
  // Floats have the digits of the second to spare.
  static constexpr double most_direct = 32;
  static constexpr double most_refined = 1e7;

  enum class Of { triangle, inverse };

  // The inverse's rows have no core matrix after the diagonal, so that both fit an A100.
  template <Of Matrix>
  static __device__ int start_of(int row) {
    return cores_before(row) - (Matrix == Of::inverse ? row : 0);
  }

  // A warp takes a short row of core matrices and a long one.
  template <Of Matrix, bool Magnitudes, class Done>
  __device__ __forceinline__ void multiply(const double* x, const Done& done) const {
    const CoreMatrix* const cores = Matrix == Of::inverse ? w_ : l_;
    const int own = threadIdx.x / warp_size;
    const int row[] = {own, rows - 1 - own};
    const Pair<double>* const left[] = {&cores[start_of<Matrix>(row[0])][lane_index()],
                                        &cores[start_of<Matrix>(row[1]) - own - 1][lane_index()]};
    double sum[2][2] = {};
#pragma unroll
    for (int step = 0; step <= rows; ++step) {
      const bool is_long = step >= rows / 2 || step > own;
      const Pair<double> entries = (is_long ? left[1] : left[0])[step * warp_size];
      const Pair<double> right =
          load_pack<2>(x + (is_long ? step - own - 1 : step) * core_size + lane_column());
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const double entry = Magnitudes ? fabs(entries.at[e]) : entries.at[e];
        if (is_long) sum[1][e] = fma(entry, right.at[e], sum[1][e]);
        if (!is_long) sum[0][e] = fma(entry, right.at[e], sum[0][e]);
      }
    }
    const double both[] = {sum[0][0] + sum[0][1], sum[1][0] + sum[1][1]};
    const bool odd = lane_index() % 2 == 1;
    double total =
        (odd ? both[1] : both[0]) + __shfl_xor_sync(all_lanes, odd ? both[0] : both[1], 1);
    total += __shfl_xor_sync(all_lanes, total, 2);
    if (lane_index() % 4 < 2) done((odd ? row[1] : row[0]) * core_size + lane_row(), total);
  }

  __device__ double entry(int i, int core, int j) const {
    return l_[cores_before(i / core_size) + core][i % core_size * 4 + j / 2].at[j % 2];
  }

  // By one warp, whose lanes hold every 32nd row.
  template <class Done>
  __device__ __forceinline__ void solve_slowly(const double* b, const Done& done) const {
    constexpr int each = tile_size / warp_size;
    if (threadIdx.x >= warp_size) return;
    double sum[each] = {};
#pragma unroll
    for (int r = 0; r < each; ++r) {
      const int i = r * warp_size + lane_index();
      const double given = b[i];
      const double minus_inverse = entry(i, i / core_size + 1, i % core_size);
#pragma unroll 4
      for (int j = r * warp_size; j < (r + 1) * warp_size; ++j) {
        const double x = __shfl_sync(all_lanes, (sum[r] - given) * minus_inverse, j);
#pragma unroll
        for (int s = r; s < each; ++s) {
          const int below = s * warp_size + lane_index();
          if (below > j) sum[s] = fma(entry(below, j / core_size, j % core_size), x, sum[s]);
        }
      }
      done(i, (sum[r] - given) * minus_inverse);
    }
  }

  CoreMatrix l_[cores_before(rows)];
  CoreMatrix w_[triangle_number(rows)];
  alignas(16) double work_[2][tile_size];
  enum { direct, refine, substitute } way_;
};

}  // namespace kiln::cuda::triangular
