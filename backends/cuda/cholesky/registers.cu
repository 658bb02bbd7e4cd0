// n ≤ 32: one to thirty-two lanes to a matrix, which hold its rows in registers.

#include "blocks/mixed_groups.hpp"
#include "blocks/root.cuh"
#include "blocks/staging.cuh"
#include "cholesky/launchers.hpp"
#include "ptx/mma.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = staging_threads;

template <int Size, int Lanes>
struct Group {
  static constexpr int size = Size;
  static constexpr int lanes = Lanes;
  static constexpr int rows = Size / Lanes;  // Lane l holds rows l, l + Lanes, and so on.
  static constexpr int matrices = threads / Lanes;
  static constexpr int pitch = packed(Size, 0) | 1;  // Odd, to spread the matrices over the banks.
};

constexpr int offset_step = 4;

// Factors a staged matrix, padded with zeros. Returns 0, or the number (from 1) of the first
// bad pivot. Entries above the diagonal hold garbage, which never flows below it.
//
// The matrix starts `offset` places down the diagonal, and the columns before it are left out. That
// is a multiple of `offset_step`, and the same for a whole warp.
template <class G, bool Regular, class T>
__device__ int factor(T* staged, int n, int offset) {
  const int lane = threadIdx.x % G::lanes;
  T row[G::rows][G::size];
  // Each row's own entry waits here while its products are summed: they can be far smaller.
  Real<T> diagonal[G::rows];
  T* slots[G::rows];
  const auto is_lower = [&](int r, int j) { return j <= r * G::lanes || j <= r * G::lanes + lane; };
#pragma unroll
  for (int r = 0; r < G::rows; ++r) {
    const int i = r * G::lanes + lane - offset;
    slots[r] = staged + packed(i, -offset);
    diagonal[r] = i >= 0 && i < n ? real_part(slots[r][i + offset]) : 0;
#pragma unroll
    for (int j = 0; j < (r + 1) * G::lanes; ++j)
      row[r][j] = j >= offset && i < n && is_lower(r, j + 1) ? slots[r][j] : T{0};
  }
  const auto of_row = [&](int i, auto value) {
    return G::lanes == 1 ? value : from_lane(value, i % G::lanes, G::lanes);
  };

  // A double takes two shuffles, but only one load. With an offset the shuffles are still quicker.
  constexpr bool rereads = Regular && sizeof(T) >= 8 && G::lanes > 8;

  int failed = 0;
  const auto eliminate = [&](int j) {
    const Real<T> pivot = of_row(j, real_part(row[j / G::lanes][j]) + diagonal[j / G::lanes]);
    if (failed == 0 && !(pivot > 0)) failed = j + 1 - offset;
    const auto root = root_of(pivot);
#pragma unroll
    for (int r = 0; r < G::rows; ++r) {
      if (r >= j / G::lanes) row[r][j] *= root.inverse;
    }
    if (lane == j % G::lanes) row[j / G::lanes][j] = root.value;
#pragma unroll
    for (int r = 0; r < G::rows; ++r) {
      if (r >= j / G::lanes && r * G::lanes + lane - offset < n && is_lower(r, j))
        slots[r][j] = row[r][j];
    }
    if (rereads) __syncwarp();
#pragma unroll
    for (int k = 0; k < G::size; ++k) {
      if (k <= j) continue;
      const T above = rereads ? staged[packed(k, j)] : of_row(k, row[k / G::lanes][j]);
#pragma unroll
      for (int r = 0; r < G::rows; ++r) {
        if (r >= k / G::lanes) row[r][k] = minus_term(row[r][k], row[r][j], above);
      }
    }
    if (sizeof(T) >= 8 || G::size == largest_in_registers) ptx::hold_back_loads();
  };
#pragma unroll
  for (int start = 0; start < G::size; start += offset_step) {
    if (start < offset) continue;
#pragma unroll
    for (int j = 0; j < offset_step; ++j) eliminate(start + j);
  }
  return failed <= n ? failed : 0;
}

// The compiler would give the largest groups far more registers than they need.
template <class T, int Size>
constexpr int resident_blocks = detail::is_complex<T>
                                    ? (Size == largest_in_registers ? resident_or_on_80(3, 2)
                                       : Size > 8                   ? 3
                                                                    : 4)
                                : Size == largest_in_registers ? 4
                                : sizeof(T) == 8 && Size > 12  ? 3
                                                               : 0;

// With `AsWarps`, each warp moves its own matrices. The warps then drift apart, so that one's
// stores overlap another's pivots. It takes more instructions, which would cost floats as much.
template <class T, class G, bool AsWarps>
__global__ __launch_bounds__(threads, resident_blocks<T, G::size>) void registers_kernel(
    CholeskyProblem<T> p) {
  __shared__ alignas(sizeof(T)) T staged[G::matrices * G::pitch];
  const Index first = Index{blockIdx.x} * G::matrices;
  const auto count = static_cast<int>(detail::smaller(G::matrices, p.info.extent[0] - first));
  const auto move = [&](const auto& all, bool whole, auto visit) {
    if constexpr (AsWarps) {
      constexpr int each = warp_size / G::lanes;
      const int before = threadIdx.x / warp_size * each;
      visit.staged += before * G::pitch;
      sweep_as_warp(G{}, all, first + before, min(count - before, each), whole, visit);
    } else {
      sweep(G{}, all, first, count, whole, visit);
    }
  };
  move(p.a, false, Fetch<T>{staged});
  await_staging(AsWarps);

  // Lanes without a matrix factor an empty one, to stay in step with their warp.
  const int matrix = threadIdx.x / G::lanes;
  const int n = matrix < count ? static_cast<int>(p.a.extent[1]) : 0;
  const int failed = factor<G, true>(staged + matrix * G::pitch, n, 0);
  if (matrix < count && threadIdx.x % G::lanes == 0) p.info(first + matrix) = failed;
  AsWarps ? __syncwarp() : __syncthreads();
  move(p.l, p.other == OtherTriangle::zero, Store<T>{staged});
}

template <int Size, int Lanes, class T>
cudaError_t start_group(const CholeskyProblem<T>& p, cudaStream_t stream) {
  using G = Group<Size, Lanes>;
  constexpr bool as_warps = Size == warp_size && sizeof(T) >= 8;
  const auto kernel = is_batch_fastest(p.a) || is_batch_fastest(p.l)
                          ? registers_kernel<T, G, false>
                          : registers_kernel<T, G, as_warps>;
  return start(kernel, {ceil_div(p.info.size(), G::matrices), threads}, stream, p);
}

// A Group that is known only at run time.
struct AnyGroup {
  int size, lanes, matrices, pitch;
};

struct Share {
  AnyGroup group;
  Index first, end;
};

// A problem that is not regular has all its sizes in one launch, the largest first. Such a launch
// mostly waits for instructions, so its groups are few, and share all code but `factor`.
template <class T, class... G>
struct Sizes {
  static constexpr int entries = std::max({G::matrices * G::pitch...});

  Index end[sizeof...(G)];  // Of each group's matrices.

  explicit Sizes(const CholeskyProblem<T>& p) {
    const int floors[] = {G::size..., -1};
    for (std::size_t k = 0; k < sizeof...(G); ++k) {
      end[k] = p.mixed                         ? count_above(p.mixed, floors[k + 1])
               : p.l.extent[1] > floors[k + 1] ? p.info.size()
                                               : 0;
    }
  }

  Index blocks() const {
    const int matrices[] = {G::matrices...};
    Index count = 0;
    for (std::size_t k = 0; k < sizeof...(G); ++k)
      count += ceil_div(end[k] - (k == 0 ? 0 : end[k - 1]), matrices[k]);
    return count;
  }

  __device__ Share share_of(Index block) const {
    Share share{};
    int k = 0;
    const auto try_group = [&](auto g) {
      const Index first = k == 0 ? 0 : end[k - 1];
      share = {{g.size, g.lanes, g.matrices, g.pitch}, first + block * g.matrices, end[k++]};
      block -= ceil_div(share.end - first, g.matrices);
      return block < 0;
    };
    (try_group(G{}) || ...);
    return share;
  }

  // Takes only as many columns as the warp's largest matrix needs.
  static __device__ int factor_in(const AnyGroup& group, T* staged, int n) {
    const int offset = (group.size - __reduce_max_sync(all_lanes, n)) / offset_step * offset_step;
    int failed = 0;
    ((group.size == G::size && (failed = factor<G, false>(staged, n, offset), true)) || ...);
    return failed;
  }
};

template <class T>
using GeneralSizes = std::conditional_t<
    std::is_same_v<T, double>,
    Sizes<T, Group<largest_in_registers, 16>, Group<24, 8>, Group<16, 4>, Group<8, 2>>,
    Sizes<T, Group<largest_in_registers, 2 * sizeof(T)>, Group<16, sizeof(T) == 16 ? 8 : 4>,
          Group<8, 2>>>;

template <class T>
__global__ __launch_bounds__(threads, sizeof(T) == 4 ? 4 : 2) void general_kernel(
    const __grid_constant__ CholeskyProblem<T> p, GeneralSizes<T> sizes) {
  __shared__ alignas(sizeof(T)) T memory[GeneralSizes<T>::entries];
  T* const staged = in_register(memory);
  const Share share = sizes.share_of(blockIdx.x);
  const AnyGroup& g = share.group;
  const auto count = static_cast<int>(detail::smaller(g.matrices, share.end - share.first));
  const auto takes = [&](int matrix) {
    return matrix < count && !detail::skips(p, share.first + matrix);
  };
  const auto move = [&](const auto& all, bool whole, const auto& visit) {
    if (is_batch_fastest(all)) return sweep_batch_fastest(g, all, share.first, takes, whole, visit);
    if (!detail::is_irregular(p)) return sweep(g, all, share.first, count, whole, visit);
    sweep_each(g, p.mixed, all, share.first, takes, whole, visit);
  };

  // Reading these first brings in the block's part of the table all at once.
  const int matrix = threadIdx.x / g.lanes;
  const int lane = threadIdx.x % g.lanes;
  const Index at = share.first + matrix;
  const bool taken = takes(matrix);
  const int n = taken ? static_cast<int>(p.mixed.matrix(p.a, at).extent[0]) : 0;
  move(p.a, false, Fetch<T>{staged});
  await_staging();

  T* const own = staged + matrix * g.pitch;
  if (p.shift.data != nullptr) {
#pragma unroll 1
    for (int i = lane; i < n; i += g.lanes) own[packed(i, i)] += detail::shift_at(p, at);
    __syncwarp();  // An offset gives the row to another lane.
  }
  const int failed = sizes.factor_in(g, own, n);
  if (taken && lane == 0) p.info(p.mixed.index(at)) = failed;
  __syncthreads();
  move(p.l, p.other == OtherTriangle::zero, Store<T>{staged});
}

template <class T>
cudaError_t start_registers(const CholeskyProblem<T>& p, cudaStream_t stream) {
  const Index n = detail::largest_of(p);
  if (!is_regular(p)) {
    const GeneralSizes<T> sizes(p);
    return start(general_kernel<T>, {sizes.blocks(), threads}, stream, p, sizes);
  }
  // A complex double needs twice the lanes, for the registers and for shared memory.
  constexpr int more = sizeof(T) == 16 ? 2 : 1;
  if (n <= 4) return start_group<4, 1>(p, stream);
  if (n <= 8) return start_group<8, more>(p, stream);
  if constexpr (!detail::is_complex<T>) {
    if (n <= 12) return start_group<12, 2>(p, stream);
    if (n > 16 && n <= 24) return start_group<24, 8>(p, stream);
  }
  if (n <= 16) return start_group<16, 4 * more>(p, stream);
  return start_group<largest_in_registers, 2 * sizeof(T)>(p, stream);
}

}  // namespace

cudaError_t factor_in_registers(const CholeskyGroup& group, const Queue& queue) {
  return group.problem.visit([&](const auto& p) { return start_registers(p, queue.stream); });
}

cudaError_t factor_complex_in_registers(const ComplexGroup& group, const Queue& queue) {
  return group.problem.visit([&](const auto& p) { return start_registers(p, queue.stream); });
}

}  // namespace kiln::cuda
