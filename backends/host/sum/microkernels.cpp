// Sum and scan.

#include "sum/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "blocks/pairwise.hpp"

namespace kiln::host {
namespace {

using team::chunk_depth;
using team::chunk_lanes;
using team::chunk_size;

template <int Count, class T>
KILN_INLINE Vec<T> sum_runs(const T* x) {
  return fold_vectors<Count>([x](int i) KILN_INLINED { return load(x + i * lanes<T>); });
}

template <class T>
T sum_whole_chunk(const T* x) {
  constexpr int run = 8;
  constexpr int step = run * lanes<T>;
  alignas(line_bytes) T sums[chunk_size / run];
  for (int i = 0; i < chunk_size; i += step) {
    KILN_UNROLLED
    for (int line = 0; line < step * int{sizeof(T)}; line += line_bytes)
      prefetch(x + i, line + read_ahead_bytes);
    store(sums + i / run, sum_runs<run>(x + i));
  }
  return add_lanes(sum_runs<chunk_size / step>(sums));
}

// The steps of team::scan, with a run of the chunk in each lane.
template <class T>
class ChunkScan {
 public:
  explicit ChunkScan(const T* x) {
    for (int lane = 0; lane < chunk_lanes; lane += lanes<T>) scan_runs(x, lane);
    std::fill_n(before_, margin, T{0});
    total_[0] = 0;
    for (int lane = 0; lane < chunk_lanes; lane += lanes<T>)
      store(before() + lane, load(total_ + lane));
    // Downwards, so that each level reads only the one before it.
    for (int reach = 1; reach < chunk_lanes; reach *= 2) {
      for (int lane = chunk_lanes - lanes<T>; lane >= 0; lane -= lanes<T>)
        store(before() + lane, load(before() + lane - reach) + load(before() + lane));
    }
  }

  T through(Index i, T carry) {
    return carry + (before()[i / chunk_depth] + prefix_[i % chunk_depth][i / chunk_depth]);
  }

  // `next` is what the next chunk will read.
  void write(ScanKind kind, T carry, T* y, bool bypass, const T* next) {
    const int shift = kind == ScanKind::exclusive ? 1 : 0;
    for (int lane = 0; lane < chunk_lanes; lane += lanes<T>) {
      const Vec<T> earlier = load(before() + lane);
      Vec<T> v[chunk_depth];
      v[0] = broadcast(carry) + (shift == 0 ? earlier + load(prefix_[0] + lane)
                                            : load(before() + lane - 1) + load(total_ + lane));
      KILN_UNROLLED
      for (int i = 1; i < chunk_depth; ++i)
        v[i] = broadcast(carry) + (earlier + load(prefix_[i - shift] + lane));
      KILN_UNROLLED
      for (int i = 0; i < chunk_depth; i += lanes<T>) transpose(v + i);
      KILN_UNROLLED
      for (int i = 0; i < chunk_depth; ++i) {
        const int at = lane * chunk_depth + i * lanes<T>;
        const Vec<T> slice = v[i % squares * lanes<T> + i / squares];
        bypass ? store_bypassing(y + at, slice) : store(y + at, slice);
        if (i * sizeof(Vec<T>) % line_bytes == 0) prefetch(next, at * Index{sizeof(T)});
      }
    }
  }

 private:
  static constexpr int squares = chunk_depth / lanes<T>;
  static constexpr int margin = chunk_lanes / 2;  // Zeros ahead of the first lane.

  T* before() { return before_ + margin; }

  KILN_INLINE void scan_runs(const T* x, int lane) {
    Vec<T> sum = zeros<T>();
    KILN_UNROLLED
    for (int first = 0; first < chunk_depth; first += lanes<T>) {
      Vec<T> v[lanes<T>];
      KILN_UNROLLED
      for (int i = 0; i < lanes<T>; ++i) v[i] = load(x + (lane + i) * chunk_depth + first);
      transpose(v);
      KILN_UNROLLED
      for (int i = 0; i < lanes<T>; ++i) {
        sum = first + i == 0 ? v[i] : v[i] + sum;
        store(prefix_[first + i] + lane, sum);
      }
    }
    store(total_ + 1 + lane, sum);
  }

  alignas(line_bytes) T prefix_[chunk_depth][chunk_lanes];
  T before_[margin + chunk_lanes];
  T total_[1 + chunk_lanes];  // Of the run before.
};

template <class T>
struct Vectors final : VectorMicrokernels<T> {
  T sum_chunk(const T* x, Index n) const override {
    if (n == chunk_size) return sum_whole_chunk(x);
    T padded[chunk_size] = {};
    std::copy_n(x, n, padded);
    return sum_whole_chunk(padded);
  }

  T scan_chunks(ScanKind kind, const T* x, T* y, Index n, const T* carries,
                bool bypass) const override {
    bypass = bypass && reinterpret_cast<std::uintptr_t>(y) % sizeof(Vec<T>) == 0;
    T total = 0;
    for (; n >= chunk_size; n -= chunk_size, x += chunk_size, y += chunk_size, ++carries) {
      ChunkScan<T> scan(x);
      scan.write(kind, *carries, y, bypass, x + chunk_size);
      total = scan.through(chunk_size - 1, *carries);
    }
    if (bypass) finish_bypass();
    if (n == 0) return total;
    T padded[chunk_size] = {};
    std::copy_n(x, n, padded);
    ChunkScan<T> scan(padded);
    scan.write(kind, *carries, padded, false, padded);
    std::copy_n(padded, n, y);
    return scan.through(n - 1, *carries);
  }
};

template <class T>
struct Conversions final : ConversionMicrokernels<T> {
  void widen(const Strided<const T, 1>& from, float* to) const override {
    for (Index i = 0; i < from.size(); i += lanes<float>)
      store_some(to + i, load_some(&from(i), from.size() - i, from.stride[0]), from.size() - i);
  }

  void narrow(const float* from, const Strided<T, 1>& to) const override {
    for (Index i = 0; i < to.size(); i += lanes<float>)
      store_some(&to(i), load_some(from + i, to.size() - i), to.size() - i, to.stride[0]);
  }
};

constexpr SumFamily family{&object<Vectors<float>>, &object<Vectors<double>>,
                           &object<Conversions<half>>, &object<Conversions<bfloat16>>};

}  // namespace

KILN_TARGET_END

template <>
const SumFamily& built_for<SumFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
