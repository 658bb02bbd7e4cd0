// trsm for a few right-hand sides of a large matrix, whose time is that of a chain through its rows
// (J. Hogg, SIAM J. Sci. Comput. 35, 2013). A block finishes 128 rows of one right-hand side:
//
//   x(i) = W·(alpha·b(i) − Σₖ L(i, k)·x(k))   over k < i, for W = L(i, i)⁻¹
//
// It forms W while it waits, and holds each L(i, k) in registers before x(k) arrives. So a link of
// the chain is one trip to the L2 cache and two small products.
//
// A Cholesky solve runs both its sweeps in one launch, so the second prepares during the first.
// Tickets go sweep by sweep and row by row, so a block waits only for blocks that have started.

#include "blocks/prefetch.cuh"
#include "triangular/kernels.hpp"
#include "triangular/mailbox.cuh"
#include "triangular/vector/diagonal.cuh"

namespace kiln::cuda::triangular {
namespace {

// Those that are on their way to L2.
template <class T>
constexpr int tiles_ahead = sizeof(T) == 8 ? 2 : 3;

// A thread's share of a tile: its warp has 16 lines, and it has every 32nd entry of each. Lines run
// the way that the matrix lies.
template <class T, bool ByRows>
class TileShare {
 public:
  static constexpr int each = tile_size / warp_size;

  // Rows past the end repeat the last.
  __device__ explicit TileShare(const Strided<const T, 2>& rows)
      : line_step_(rows.stride[ByRows ? 0 : 1]),
        tile_step_(tile_size * rows.stride[1]),
        lane_step_(warp_size * rows.stride[1]) {
    const auto last = static_cast<int>(rows.extent[0]) - 1;
    last_line_ = ByRows ? last - first_line() : warp_rows;
#pragma unroll
    for (int j = 0; j < each; ++j) {
      const int along = lane_index() + j * warp_size;
      start_[j] =
          ByRows ? &rows(min(first_line(), last), along) : &rows(min(along, last), first_line());
    }
  }

  // Starts to load the next tile.
  __device__ __forceinline__ void load() {
    const Index step = afresh(line_step_);
#pragma unroll
    for (int j = 0; j < (ByRows ? 1 : each); ++j) {
      const T* entry = start_[j];
      __builtin_assume(__isGlobal(entry));
#pragma unroll
      for (int line = 0; line < warp_rows; ++line) {
        if constexpr (ByRows) {
#pragma unroll
          for (int k = 0; k < each; ++k) entry_[line][k] = entry[k * lane_step_];
        } else {
          entry_[line][j] = *entry;
        }
        entry += !ByRows || line < last_line_ ? step : 0;
      }
      start_[j] += tile_step_;
    }
  }

  __device__ __forceinline__ void add_products(const T* x) {
    if constexpr (ByRows) {
#pragma unroll
      for (int line = 0; line < warp_rows; ++line) {
        T dot = 0;
#pragma unroll
        for (int j = 0; j < each; ++j)
          dot = fma(entry_[line][j], x[lane_index() + j * warp_size], dot);
        sum_[line] += dot;
      }
    } else {
#pragma unroll
      for (int j = 0; j < each; ++j) {
        T dot = 0;
#pragma unroll
        for (int line = 0; line < warp_rows; ++line)
          dot = fma(entry_[line][j], x[first_line() + line], dot);
        sum_[j] += dot;
      }
    }
  }

  // rest = given − the block's sums, which start again. It ends on a barrier.
  __device__ __forceinline__ void subtract(const double* given, double* rest,
                                           T (&parts)[tile_warps][tile_size]) {
    if constexpr (ByRows) {
      const T sum = sum_each_row(sum_);
      const int i = first_line() + lane_index();
      if (lane_index() < warp_rows) rest[i] = given[i] - sum;
    } else {
#pragma unroll
      for (int j = 0; j < each; ++j)
        parts[threadIdx.x / warp_size][lane_index() + j * warp_size] = sum_[j];
      __syncthreads();
      if (const int i = threadIdx.x; i < tile_size) {
        rest[i] = given[i] - (((parts[0][i] + parts[1][i]) + (parts[2][i] + parts[3][i])) +
                              ((parts[4][i] + parts[5][i]) + (parts[6][i] + parts[7][i])));
      }
    }
#pragma unroll
    for (T& sum : sum_) sum = 0;
    __syncthreads();
  }

 private:
  static __device__ int first_line() { return threadIdx.x / warp_size * warp_rows; }

  const T* start_[each];
  Index line_step_, tile_step_, lane_step_;
  int last_line_;
  T entry_[warp_rows][each] = {};
  T sum_[ByRows ? warp_rows : each] = {};
};

template <class T>
struct Shared {
  InvertedDiagonal<T> diagonal;
  alignas(16) double given[tile_size], rest[tile_size];
  alignas(16) T solved[2][tile_size];
  T parts[tile_warps][tile_size];
  int tile;
  Strided<const T, 2> rows;  // Of the matrix, and below of b. The registers are needed for tiles.
  Strided<T, 2> b;
  double* mailbox;
  const double* first_given;  // For the second sweep, which finds the later ones before it.
  const double* alarm;        // An unknown of the first sweep, a few tiles from its end.
  bool writes;
};

// The first threads fetch a pair of unknowns each.
template <class T>
__device__ void sample_solved(const Shared<T>& shared, int k, Pair<double>& pair) {
  if (threadIdx.x < tile_size / 2)
    ptx::load_relaxed(pair.at, shared.mailbox + k * tile_size + 2 * threadIdx.x);
}

template <class T>
__device__ void await_solved(Shared<T>& shared, int k, Pair<double>& pair) {
  if (threadIdx.x < tile_size / 2) {
    while (is_blank(pair.at[0]) | is_blank(pair.at[1])) sample_solved(shared, k, pair);
    store_pack(&shared.solved[k & 1][2 * threadIdx.x], pair_as<T>(pair));
  }
  __syncthreads();
}

// Turn −1 has no tile, and rehearses the end: a link of the chain would otherwise take twice as
// long, in fetching instructions that the multiprocessor has not yet seen.
template <bool ByRows, class T>
__device__ __forceinline__ void finish_rows(Shared<T>& shared) {
  const Strided<const T, 2>& rows = shared.rows;
  const int tiles = shared.tile;
  TileShare<T, ByRows> share(rows);
  Pair<double> solved{};
#pragma unroll 1
  for (auto k = static_cast<int>(afresh(-1)); k < tiles; ++k) {
    await_solved(shared, k, solved);
    const bool last = k == tiles - 1;
    share.add_products(shared.solved[k & 1]);
    if (last || k < 0) {
      share.subtract(shared.given, shared.rest, shared.parts);
      shared.diagonal.solve(shared.rest, [&](int i, double x) {
        if (!last) return;
        ptx::store_relaxed(shared.mailbox + tiles * tile_size + i, unless_blank(x));
        if (shared.writes && i < shared.b.extent[0]) shared.b(i, 0) = static_cast<T>(x);
      });
      if (last) return;
    }
    sample_solved(shared, k + 1, solved);  // A block that lags then does not wait for the tile.
    share.load();
    if (k >= 0 && k + tiles_ahead<T> < tiles)
      prefetch_tile<vector_threads>(
          block(rows, 0, (k + tiles_ahead<T>)*tile_size, tile_size, tile_size));
  }
}

template <class T>
struct Launch {
  LeftForm<T> sweep[2];
  unsigned sweeps, chains, down;
  unsigned* ticket;  // It starts at -1.

  // The ticket comes first.
  __device__ double* mailbox(unsigned of_sweep, unsigned chain) const {
    return reinterpret_cast<double*>(ticket) + cache_line / sizeof(double) +
           Index{of_sweep * chains + chain} * down * tile_size;
  }
};

template <class T>
__device__ void take_ticket(Shared<T>& shared, const Launch<T>& launch) {
  const unsigned own = atomicAdd(launch.ticket, 1) + 1;
  const unsigned chain = own % launch.chains;
  const unsigned sweep = own / launch.chains / launch.down;
  const LeftForm<T>& p = launch.sweep[sweep];
  const auto columns = static_cast<unsigned>(p.columns());
  const int first = static_cast<int>(own / launch.chains % launch.down) * tile_size;
  const Strided<const T, 2> l = p.lower(chain / columns);
  shared.tile = first / tile_size;
  shared.rows = segment(l, first, tile_size);
  shared.b = block(p.lower_sides(chain / columns), first, chain % columns, tile_size, 1);
  shared.writes = sweep + 1 == launch.sweeps;
  shared.mailbox = launch.mailbox(sweep, chain);
  shared.first_given = sweep == 0 ? nullptr : launch.mailbox(0, chain) + l.extent[0] - 1 - first;
  shared.alarm = launch.mailbox(0, chain) + max(Index{0}, l.extent[0] - 8 * tile_size);
}

template <class T>
__global__ __launch_bounds__(vector_threads,
                             1) void vector_kernel(const __grid_constant__ Launch<T> launch) {
  extern __shared__ uint4 memory[];
  auto& shared = *reinterpret_cast<Shared<T>*>(memory);
  if (threadIdx.x == 0) take_ticket(shared, launch);
  __syncthreads();
  const Strided<const T, 2>& rows = shared.rows;
  if (rows.extent[0] <= 0) return;
  const int i = threadIdx.x;

  shared.diagonal.fetch(block(rows, 0, shared.tile * tile_size, tile_size, tile_size),
                        launch.sweep[0].unit);
  const auto prefetch = [&] {
    prefetch_tile<vector_threads>(
        block(rows, 0, 0, tile_size, min(shared.tile, tiles_ahead<T>) * tile_size));
  };
  double given = 0;
  if (shared.first_given == nullptr) {
    if (i < rows.extent[0]) given = double{launch.sweep[0].alpha} * shared.b(i, 0);
    prefetch();
  }
  shared.diagonal.invert(static_cast<int>(rows.extent[0]));
  if (shared.first_given != nullptr) {
    // It sleeps until the first sweep is near its end, so as not to slow that one's trips to L2.
    while (i == 0 && is_blank(ptx::load_relaxed(shared.alarm))) __nanosleep(1000);
    __syncthreads();
    prefetch();
    while (i < rows.extent[0] && is_blank(given = ptx::load_relaxed(shared.first_given - i))) {
    }
  }
  if (i < tile_size) shared.given[i] = given;
  if (llabs(rows.stride[1]) <= llabs(rows.stride[0])) {
    finish_rows<true>(shared);
  } else {
    finish_rows<false>(shared);
  }
}

cudaError_t start_sweeps(Any<LeftForms> form, unsigned sweeps, const Plan& plan, void* scratch,
                         const Queue& queue) {
  return form.visit([&](const auto& p) {
    using T = decltype(p.alpha);
    const Launch<T> launch{{p, back_of(p)},
                           sweeps,
                           static_cast<unsigned>(p.batch() * p.columns()),
                           static_cast<unsigned>(ceil_div(p.order(), tile_size)),
                           static_cast<unsigned*>(scratch)};
    KILN_TRY(cudaMemsetAsync(scratch, 0xFF, sweeps * plan.workspace_bytes(), queue.stream));
    KILN_TRY(allow_shared(vector_kernel<T>, sizeof(Shared<T>)));
    return start(vector_kernel<T>,
                 {Index{sweeps} * launch.chains * launch.down, vector_threads, sizeof(Shared<T>)},
                 queue.stream, launch);
  });
}

}  // namespace

cudaError_t start_vector(Any<LeftForms> form, const Plan& plan, void* scratch, const Queue& queue) {
  return start_sweeps(form, 1, plan, scratch, queue);
}

cudaError_t start_vector_and_back(Any<LeftForms> form, const Plan& plan, void* scratch,
                                  const Queue& queue) {
  return start_sweeps(form, 2, plan, scratch, queue);
}

}  // namespace kiln::cuda::triangular
