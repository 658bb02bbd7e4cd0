// n ≤ 32: a team of 8, 16 or 32 lanes stages a triangle in shared memory, and each lane holds one
// right-hand side in registers.

#include "blocks/team_tile.cuh"
#include "triangular/kernels.hpp"

namespace kiln::cuda::triangular {
namespace {

template <class T, int N>
struct TeamTiles {
  BroadcastTile<T, N> l;  // For trsm, with reciprocals on its diagonal.
  LaneTile<T, N> x;
};

// Rows past the matrix's order hold anything, and no earlier row depends on them.
template <bool Solves, class T, int N>
__device__ __forceinline__ void finish_column(const BroadcastTile<T, N>& l, T (&x)[N], int order) {
  constexpr int wide = BroadcastTile<T, N>::wide;
#pragma unroll
  for (int step = 0; step < N; ++step) {
    const int i = Solves ? step : N - 1 - step;
    if (N > 8 && i / 4 * 4 >= order) continue;
    T sums[2] = {};  // Of 16 terms each, for GEMM's accuracy rule.
    T pivot = 0;
#pragma unroll
    for (int first = 0; first <= i; first += wide) {
      const auto row = l.from(i, first);
#pragma unroll
      for (int k = 0; k < wide; ++k) {
        if (first + k < i) sums[first / 16] = fma(row.at[k], x[first + k], sums[first / 16]);
        if (first + k == i) pivot = row.at[k];
      }
    }
    const T sum = i > 16 ? sums[0] + sums[1] : sums[0];
    x[i] = Solves ? (x[i] - sum) * pivot : fma(pivot, x[i], sum);
  }
}

// `sharers` teams take the same matrix, each with N of its right-hand sides.
template <bool Solves, class T, int N>
__global__ __launch_bounds__(most_team_threads) void columns_kernel(
    const __grid_constant__ LeftForm<T> p, unsigned sharers, bool batch_fastest) {
  extern __shared__ uint4 memory[];
  const Mover<N> mover(batch_fastest);
  TeamTiles<T, N>& moved = reinterpret_cast<TeamTiles<T, N>*>(memory)[mover.team];
  TeamTiles<T, N>& tiles = reinterpret_cast<TeamTiles<T, N>*>(memory)[threadIdx.x / N];
  const int own = threadIdx.x % N;
  const unsigned team = blockIdx.x * mover.teams + mover.team;
  const unsigned wanted =
      batch_fastest ? blockIdx.x / sharers * mover.teams + mover.team : team / sharers;
  const unsigned share = (batch_fastest ? blockIdx.x : team) % sharers;
  const Index matrix = detail::smaller(wanted, p.batch() - 1);
  Strided<T, 2> b = block(p.lower_sides(matrix), 0, Index{share} * N, N, N);
  if (matrix != wanted) b.extent[0] = 0;

  mover.for_each_entry(p.lower(matrix), [&](const T* entry, int i, int j, bool inside) {
    fetch_if(inside && j + p.unit <= i, moved.l.at[i][j], entry);
  });
  if (!p.from_identity) {
    mover.for_each_entry(b, [&](const T* entry, int i, int j, bool inside) {
      fetch_if(inside, moved.x[j][i], entry);
    });
  }
  mover.await_fetches();
  T& pivot = tiles.l.at[own][own];
  pivot = p.unit ? 1 : Solves ? 1 / pivot : pivot;
  __syncwarp();

  T x[N];
#pragma unroll
  for (int i = 0; i < N; ++i) x[i] = p.from_identity ? i == own : p.alpha * tiles.x[own][i];
  finish_column<Solves>(tiles.l, x, static_cast<int>(p.order()));
#pragma unroll
  for (int i = 0; i < N; ++i) tiles.x[own][i] = x[i];
  mover.sync();
  mover.for_each_entry(b, [&](T* entry, int i, int j, bool inside) {
    const T value = moved.x[j][i];
    if (inside) *entry = value;
  });
}

template <class T>
__global__ void clear_kernel(const __grid_constant__ Strided<T, 3> b) {
  const int fast = detail::lies_by_rows(b) ? 2 : 1;
  for (Index at = Index{blockIdx.x} * blockDim.x + threadIdx.x; at < b.size();
       at += Index{gridDim.x} * blockDim.x) {
    const Index line = at / b.extent[fast];
    b.data[line / b.extent[3 - fast] * b.stride[0] +
           line % b.extent[3 - fast] * b.stride[3 - fast] + at % b.extent[fast] * b.stride[fast]] =
        0;
  }
}

template <class T>
cudaError_t start_teams(const LeftForm<T>& p, const Queue& queue) {
  return with_team_size(p.order(), [&](auto size) {
    constexpr int n = decltype(size)::value;
    const Index sharers = ceil_div(p.columns(), n);
    const bool batch_fastest = is_batch_fastest(p.b);
    const int teams = Mover<n>::template teams_for<T>(batch_fastest);
    const auto kernel = p.solves() ? columns_kernel<true, T, n> : columns_kernel<false, T, n>;
    KILN_TRY(allow_shared(kernel, Mover<n>::template teams_for<T>(true) * sizeof(TeamTiles<T, n>)));
    const Index blocks =
        batch_fastest ? ceil_div(p.batch(), teams) * sharers : ceil_div(p.batch() * sharers, teams);
    return start(kernel, {blocks, teams * n, teams * sizeof(TeamTiles<T, n>)}, queue.stream, p,
                 static_cast<unsigned>(sharers), batch_fastest);
  });
}

}  // namespace

cudaError_t start_columns(Any<LeftForms> form, const Plan& /*plan*/, void* /*scratch*/,
                          const Queue& queue) {
  return form.visit([&](const auto& p) { return start_teams(p, queue); });
}

cudaError_t clear(Any<LeftForms> form, const Queue& queue) {
  return form.visit([&](const auto& p) {
    constexpr int threads = 256;
    const Index blocks = std::min<Index>(ceil_div(p.b.size(), threads), 1 << 16);
    return start(clear_kernel<decltype(p.alpha)>, {blocks, threads}, queue.stream, p.b);
  });
}

}  // namespace kiln::cuda::triangular
