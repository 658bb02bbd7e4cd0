// n ≤ 128: a block stages a few triangles in shared memory, so that both substitutions share one
// read of them. A team of up to 32 lanes holds one right-hand side in registers.

#include "blocks/staging.cuh"
#include "solve/launchers.hpp"

namespace kiln::cuda {
namespace {

template <int Size>
struct Staging {
  static constexpr int size = Size;
  int matrices, pitch;
  unsigned column_groups;  // Blocks that share the same matrices.
};

// Lane l holds rows l, l + Lanes, and so on. Teams of a warp step together, so all go as far as
// `largest`.
template <class T, int Size, int Lanes>
class Column {
 public:
  __device__ Column(const Strided<T, 1>& b, int largest)
      : b_(b), n_(static_cast<int>(b.extent[0])), largest_(largest) {
#pragma unroll
    for (int r = 0; r < rows; ++r) x_[r] = row(r) < n_ ? b(row(r)) : 0;
  }

  __device__ void solve(const T* l) {
#pragma unroll
    for (int r = 0; r < rows; ++r) inverse_[r] = row(r) < n_ ? 1 / l[packed(row(r), row(r))] : 0;
    substitute<false>(l);
    substitute<true>(l);
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (row(r) < n_) b_(row(r)) = x_[r];
    }
  }

 private:
  static constexpr int rows = Size / Lanes;

  static __device__ int row(int r) { return r * Lanes + threadIdx.x % Lanes; }

  // Products are summed on their own, up to 32 at a time.
  template <bool Backward>
  __device__ __forceinline__ void substitute(const T* l) {
    T sum[rows] = {};
#pragma unroll
    for (int step = 0; step < rows; ++step) {
      const int r = Backward ? rows - 1 - step : step;
      const int count = min(Lanes, largest_ - r * Lanes);
#pragma unroll 4
      for (int pass = 0; pass < count; ++pass) {
        const int lane = Backward ? count - 1 - pass : pass;
        const int j = r * Lanes + lane;
        T solved = (x_[r] - sum[r]) * inverse_[r];
        if constexpr (Lanes > 1) solved = __shfl_sync(all_lanes, solved, lane, Lanes);
#pragma unroll
        for (int s = 0; s < rows; ++s) {
          const int i = row(s);
          if (Backward && s <= r && i < j && j < n_) sum[s] = fma(l[packed(j, i)], solved, sum[s]);
          if (!Backward && s >= r && i > j && i < n_) sum[s] = fma(l[packed(i, j)], solved, sum[s]);
        }
      }
      x_[r] = (x_[r] - sum[r]) * inverse_[r];
#pragma unroll
      for (int s = 0; s < rows; ++s) {
        if (Lanes < warp_size || (Backward ? s >= r : s <= r)) continue;
        x_[s] -= sum[s];
        sum[s] = 0;
      }
    }
  }

  Strided<T, 1> b_;
  int n_, largest_;
  T x_[rows], inverse_[rows];
};

template <class T, int Size, int Lanes>
__global__ __launch_bounds__(staging_threads) void staged_kernel(
    const __grid_constant__ CholeskySolveProblem<T> p, Staging<Size> staging) {
  extern __shared__ uint4 memory[];
  T* const staged = reinterpret_cast<T*>(memory);
  const Index first = Index{blockIdx.x / staging.column_groups} * staging.matrices;
  const auto count =
      static_cast<int>(detail::smaller(staging.matrices, detail::batch_of(p) - first));
  const Fetch<T> fetch{staged};
  if (p.mixed) {
    const auto takes = [&](int matrix) { return matrix < count; };
    sweep_each(staging, p.mixed, p.l, first, takes, false, fetch);
  } else {
    sweep(staging, p.l, first, count, false, fetch);
  }

  const int columns = staging_threads / Lanes / staging.matrices;
  const int team = threadIdx.x / Lanes;
  const int matrix = team / columns;
  const Index column = Index{blockIdx.x % staging.column_groups} * columns + team % columns;
  const bool taken = matrix < count && column < p.b.extent[2];
  Column<T, Size, Lanes> x(
      taken ? slice(transposed(p.mixed.right_sides(p.b, first + matrix)), column) : Strided<T, 1>{},
      static_cast<int>(detail::largest_of(p)));
  await_staging();
  if (__any_sync(all_lanes, taken)) x.solve(staged + matrix * staging.pitch);
}

template <int Size, int Lanes, class T>
cudaError_t start_staged(const CholeskySolveProblem<T>& p, cudaStream_t stream) {
  constexpr int teams = staging_threads / Lanes;
  constexpr std::size_t usual_bytes = 48 * 1024;
  constexpr std::size_t most_bytes = (packed(Size, 0) | 1) * sizeof(T);
  // Odd, to spread the matrices over the banks.
  const int pitch = packed(static_cast<int>(detail::largest_of(p)), 0) | 1;
  int matrices = teams;
  while (matrices > 1 &&
         (teams / matrices < p.b.extent[2] || matrices * pitch * sizeof(T) > usual_bytes))
    matrices /= 2;
  const Index groups = ceil_div(p.b.extent[2], teams / matrices);
  const std::size_t bytes = matrices * pitch * sizeof(T);
  if (bytes > usual_bytes) KILN_TRY(allow_shared(staged_kernel<T, Size, Lanes>, most_bytes));
  return start(staged_kernel<T, Size, Lanes>,
               {ceil_div(detail::batch_of(p), matrices) * groups, staging_threads, bytes}, stream,
               p, Staging<Size>{matrices, pitch, static_cast<unsigned>(groups)});
}

}  // namespace

cudaError_t solve_staged(Any<ops::Solve> problem, const Plan& /*plan*/, const Queue& queue) {
  return problem.visit([&](const auto& given) {
    const auto p = detail::lower_form(given);
    if (p.b.size() == 0) return cudaSuccess;
    const Index n = detail::largest_of(p);
    if (n <= smallest_staged) return start_staged<smallest_staged, 1>(p, queue.stream);
    if (n <= 16) return start_staged<16, 4>(p, queue.stream);
    if (n <= 32) return start_staged<32, 16>(p, queue.stream);
    return start_staged<largest_staged, warp_size>(p, queue.stream);
  });
}

}  // namespace kiln::cuda
