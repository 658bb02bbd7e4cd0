// n ≤ 32: one to sixteen lanes to a matrix, which hold its rows in registers.

#include "cholesky/groups.hpp"
#include "cholesky/kernels.hpp"
#include "cholesky/root.cuh"
#include "cholesky/staging.cuh"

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

// Factors a staged matrix, padded with zeros. Returns 0, or the number (from 1) of the first
// bad pivot. Entries above the diagonal hold garbage, which never flows below it.
template <class G, class T>
__device__ int factor(T* staged, int n) {
  const int lane = threadIdx.x % G::lanes;
  T row[G::rows][G::size];
  const auto for_each_entry = [&](const auto& visit) {
#pragma unroll
    for (int r = 0; r < G::rows; ++r) {
      const int i = r * G::lanes + lane;
#pragma unroll
      for (int j = 0; j < (r + 1) * G::lanes; ++j)
        visit(row[r][j], staged + packed(i, j), i < n && (j <= r * G::lanes || j <= i));
    }
  };
  const auto entry = [&](int i, int j) {
    const T value = row[i / G::lanes][j];
    return G::lanes == 1 ? value : __shfl_sync(all_lanes, value, i % G::lanes, G::lanes);
  };

  for_each_entry([](T& value, const T* slot, bool held) { value = held ? *slot : 0; });
  int failed = 0;
#pragma unroll
  for (int j = 0; j < G::size; ++j) {
    const T pivot = entry(j, j);
    if (failed == 0 && !(pivot > 0)) failed = j + 1;
    const Root<T> root = root_of(pivot);
#pragma unroll
    for (int r = 0; r < G::rows; ++r) {
      if (r >= j / G::lanes) row[r][j] *= root.inverse;
    }
    if (lane == j % G::lanes) row[j / G::lanes][j] = root.value;
#pragma unroll
    for (int k = 0; k < G::size; ++k) {
      if (k <= j) continue;
      const T above = entry(k, j);
#pragma unroll
      for (int r = 0; r < G::rows; ++r) {
        if (r >= k / G::lanes) row[r][k] = fma(-row[r][j], above, row[r][k]);
      }
    }
  }
  for_each_entry([](const T& value, T* slot, bool held) {
    if (held) *slot = value;
  });
  return failed <= n ? failed : 0;
}

// Factors as many matrices from `first` on as a block holds, stopping at `end`.
template <class G, class T>
__device__ __forceinline__ void factor_block(const CholeskyProblem<T>& p, T* staged, Index first,
                                             Index end) {
  const auto count = static_cast<int>(detail::smaller(G::matrices, end - first));
  const auto move = [&](const auto& all, bool whole, const auto& visit) {
    if (!detail::is_irregular(p)) return sweep(G{}, all, first, count, whole, visit);
    sweep_each<G::lanes>(
        G{}, [&](Index at) { return unless_skipped(p, all, at); }, first, count, whole, visit);
  };

  move(p.a, false, [&](const T* address, int slot, bool) {
    __pipeline_memcpy_async(&staged[slot], address, sizeof(T));
  });
  await_staging();

  // Lanes without a matrix factor an empty one, to stay in step with their warp.
  const int matrix = threadIdx.x / G::lanes;
  const bool taken = matrix < count && !detail::skips(p, first + matrix);
  const int n = taken ? static_cast<int>(p.mixed.matrix(p.a, first + matrix).extent[0]) : 0;
  T* const own = staged + matrix * G::pitch;
  if (p.shift.data != nullptr) {
#pragma unroll 1
    for (int i = threadIdx.x % G::lanes; i < n; i += G::lanes)
      own[packed(i, i)] += detail::shift_at(p, first + matrix);
  }
  const int failed = factor<G>(own, n);
  if (taken && threadIdx.x % G::lanes == 0) p.info(p.mixed.index(first + matrix)) = failed;
  __syncthreads();

  move(p.l, p.other == OtherTriangle::zero,
       [&](T* address, int slot, bool is_lower) { *address = is_lower ? staged[slot] : 0; });
}

// The compiler would give the largest groups far more registers than they need.
template <class T, int Size>
constexpr int resident_blocks = sizeof(T) == 8 && Size > 12    ? 3
                                : Size == largest_in_registers ? 4
                                                               : 0;

template <class T, class G>
__global__ __launch_bounds__(threads, resident_blocks<T, G::size>) void registers_kernel(
    CholeskyProblem<T> p) {
  __shared__ T staged[G::matrices * G::pitch];
  factor_block<G>(known_as<true>(p), staged, Index{blockIdx.x} * G::matrices, p.info.extent[0]);
}

template <int Size, int Lanes, class T>
cudaError_t start_group(const CholeskyProblem<T>& p, cudaStream_t stream) {
  using G = Group<Size, Lanes>;
  return start(registers_kernel<T, G>, {ceil_div(p.info.size(), G::matrices), threads}, stream, p);
}

// A problem that is not plain has all its sizes in one launch, the largest first.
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

  // Calls `visit(group, first matrix, end)` for the group that a block belongs to.
  template <class Visit>
  __device__ void with_group_of(Index block, const Visit& visit) const {
    Index first = 0;
    int k = 0;
    const auto try_group = [&](auto group) {
      const Index own = first + block * group.matrices;
      if (own < end[k]) return visit(group, own, end[k]), true;
      block -= ceil_div(end[k] - first, group.matrices);
      first = end[k++];
      return false;
    };
    (try_group(G{}) || ...);
  }
};

template <class T>
using GeneralSizes =
    Sizes<T, Group<largest_in_registers, 2 * sizeof(T)>, Group<24, 8>, Group<16, 4>, Group<8, 2>>;

template <class T>
__global__ __launch_bounds__(threads, 16 / sizeof(T)) void general_kernel(
    const __grid_constant__ CholeskyProblem<T> p, GeneralSizes<T> sizes) {
  __shared__ T staged[GeneralSizes<T>::entries];
  sizes.with_group_of(blockIdx.x, [&](auto group, Index first, Index end) {
    factor_block<decltype(group)>(p, staged, first, end);
  });
}

}  // namespace

template <class T>
cudaError_t factor_in_registers(const CholeskyProblem<T>& p, cudaStream_t stream) {
  const Index n = detail::largest_of(p);
  if (!is_plain(p)) {
    const GeneralSizes<T> sizes(p);
    return start(general_kernel<T>, {sizes.blocks(), threads}, stream, p, sizes);
  }
  if (n <= 4) return start_group<4, 1>(p, stream);
  if (n <= 8) return start_group<8, 1>(p, stream);
  if (n <= 12) return start_group<12, 2>(p, stream);
  if (n <= 16) return start_group<16, 4>(p, stream);
  if (n <= 24) return start_group<24, 8>(p, stream);
  return start_group<largest_in_registers, 2 * sizeof(T)>(p, stream);
}

template cudaError_t factor_in_registers(const CholeskyProblem<float>&, cudaStream_t);
template cudaError_t factor_in_registers(const CholeskyProblem<double>&, cudaStream_t);

}  // namespace kiln::cuda
