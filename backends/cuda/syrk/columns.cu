// n ≤ 32: a team of 8, 16 or 32 lanes stages as many columns of a at a time, and each lane holds
// one column of c in registers.

#include "blocks/team_tile.cuh"
#include "syrk/kernels.hpp"

namespace kiln::cuda::syrk {
namespace {

template <class T, int N>
__global__ __launch_bounds__(most_team_threads,
                             N == 8 ? 3
                             : N == 16 && sizeof(T) == 4
                                 ? 2
                                 : 1) void columns_kernel(const __grid_constant__ RankKForm<T> p,
                                                          bool batch_fastest) {
  constexpr int run = 16;  // The terms of a partial sum.
  using Tile = BroadcastTile<T, N>;
  extern __shared__ uint4 memory[];
  const Mover<N> mover(batch_fastest);
  Tile& moved = reinterpret_cast<Tile*>(memory)[mover.team];
  Tile& tile = reinterpret_cast<Tile*>(memory)[threadIdx.x / N];
  const int own = threadIdx.x % N;
  const Index team = Index{blockIdx.x} * mover.teams + mover.team;
  const Index matrix = detail::smaller(team, p.batch() - 1);
  const int rows = matrix == team ? N : 0;

  T total[N] = {};
#pragma unroll 1
  for (Index first = 0; first < p.depth(); first += N) {
    const Strided<const T, 2> columns = block(p.lower_operand(afresh(matrix)), 0, first, rows, N);
    const auto depth = static_cast<int>(columns.extent[1]);  // A split's last part may end early.
    mover.for_each_entry(columns, [&](const T* entry, int i, int k, bool inside) {
      fetch_if(inside, moved.at[k][i], entry);
    });
    mover.await_fetches();
    if (p.triangular) {
      for (int k = 0; k < N; ++k) {
        if (k > own) tile.at[k][own] = 0;
      }
      __syncwarp();
    }
#pragma unroll 1
    for (int start = 0; start < depth; start += run) {
      T sum[N] = {};
#pragma unroll(sizeof(T) == 4 && N < warp_size ? 4 : 1)
      for (int k = start; k < min(depth, start + run); ++k) {
        const T right = tile.at[k][own];
#pragma unroll
        for (int i = 0; i < N; i += Tile::wide) {
          const auto left = tile.from(k, i);
#pragma unroll
          for (int e = 0; e < Tile::wide; ++e) sum[i + e] = fma(left.at[e], right, sum[i + e]);
        }
      }
#pragma unroll
      for (int i = 0; i < N; ++i) total[i] += sum[i];
    }
    mover.sync();
  }

#pragma unroll
  for (int i = 0; i < N; ++i) tile.at[i][own] = p.alpha * total[i];
  mover.sync();
  const Strided<T, 2> c = segment(p.lower_result(afresh(matrix)), 0, rows);
  // Entries (i, j) and (j, i) have the same bits, so the tile may be read along the lanes.
  const auto value_at = [&](int i, int j) -> T& {
    return j == mover.lane ? moved.at[i][j] : moved.at[j][i];
  };
  if (p.beta != 0) {
    mover.for_each_entry(c, [&](const T* entry, int i, int j, bool inside) {
      if (inside && j <= i) value_at(i, j) = fma(p.beta, *entry, value_at(i, j));
    });
  }
  mover.for_each_entry(c, [&](T* entry, int i, int j, bool inside) {
    const T value = value_at(i, j);
    if (inside && (j <= i || p.triangular)) *entry = value;
  });
}

}  // namespace

cudaError_t start_columns(Any<RankKForms> form, const Plan& /*plan*/, void* /*scratch*/,
                          const Queue& queue) {
  return form.visit([&](const auto& p) {
    return with_team_size(p.order(), [&](auto size) {
      constexpr int n = decltype(size)::value;
      using T = decltype(p.alpha);
      const bool batch_fastest = is_batch_fastest(p.a);
      const int teams = Mover<n>::template teams_for<T>(batch_fastest);
      return start(columns_kernel<T, n>,
                   {ceil_div(p.batch(), teams), teams * n, teams * sizeof(BroadcastTile<T, n>)},
                   queue.stream, p, batch_fastest);
    });
  });
}

}  // namespace kiln::cuda::syrk
