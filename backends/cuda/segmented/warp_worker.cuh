#pragma once

// A warp as the worker of ops/segmented/runs.hpp. It takes `Lines` terms for each lane at a time,
// and neighbouring lanes take neighbouring terms, so that a run may start anywhere.

#include <kiln/ops/segmented/runs.hpp>

#include "segmented/lane_tree.cuh"

namespace kiln::cuda::segmented {

// The plan takes only a contiguous x and y. Saying so here saves an address for each load.
template <class Acc, class In>
__device__ detail::Terms<Acc, In> contiguous(detail::Terms<Acc, In> terms) {
  terms.factor[0].stride[0] = 1;
  return terms;
}
template <class Acc>
__device__ detail::SumsAndRest<Acc> contiguous(detail::SumsAndRest<Acc> terms) {
  terms.sums.stride[0] = 1;
  return terms;
}
template <class Out>
__device__ detail::Prefixes<Out> contiguous(detail::Prefixes<Out> out) {
  out.y.stride[0] = 1;
  return out;
}

// `detail::PrefixStream` and `PairwiseStream` in registers: each lane keeps one level.
template <class Acc>
class LaneStream {
 public:
  __device__ explicit LaneStream(Acc carry) : next_(carry) {}

  __device__ Acc add(Acc sum) {
    int level = 0;
    for (; (count_ >> level & 1) != 0; ++level) {
      sum += __shfl_sync(all_lanes, subtree_, level);
      next_ = __shfl_sync(all_lanes, carry_, level);
    }
    if (lane() == level) {
      subtree_ = sum;
      carry_ = next_;
    }
    ++count_;
    return next_ += sum;
  }

  __device__ Acc total() const {
    Acc sum = 0;
    for (unsigned left = count_; left != 0; left &= left - 1)
      sum += __shfl_sync(all_lanes, subtree_, __ffs(left) - 1);
    return sum;
  }

 private:
  Acc subtree_ = 0, carry_ = 0, next_;
  unsigned count_ = 0;
};

template <class Acc, int Lines>
class WarpWorker {
 public:
  __device__ bool leads() const { return lane() == 0; }

  template <class Run>
  __device__ __forceinline__ Acc sum(const Run& terms) const {
    LaneStream<Acc> stream(0);
#pragma unroll 1
    for (Index first = 0; first < terms.size(); first += step) {
      Acc values[Lines];
      load(values, terms, first);
      stream.add(LaneTree(sum_each_row(values), Lines).sum());
    }
    return stream.total();
  }

  template <class Run, class Out>
  __device__ __forceinline__ Acc scan(const Run& terms, Acc carry,
                                      const detail::Prefixes<Out>& out) const {
    LaneStream<Acc> stream(carry);
#pragma unroll 1
    for (Index first = 0; first < terms.size(); first += step) {
      Acc values[Lines], sums[Lines];
      const int count = load(values, terms, first);
#pragma unroll
      for (int line = 0; line < Lines; ++line) sums[line] = values[line];
      const LaneTree of_lines(sum_each_row(sums), Lines);
      const Acc carries = of_lines.before(carry);
      Acc after = 0;
#pragma unroll
      for (int line = 0; line < Lines; ++line) {
        const int at = line * warp_size + lane();
        const Acc before = LaneTree(values[line]).before(__shfl_sync(all_lanes, carries, line));
        if (at < count)
          contiguous(out).put(first + lane() + line * warp_size, before, values[line]);
        if (at == count) after = before;
      }
      carry = count < step ? __shfl_sync(all_lanes, after, count) : stream.add(of_lines.sum());
    }
    return carry;
  }

 private:
  static constexpr int step = Lines * warp_size;

  // Returns how many there are.
  template <class Run>
  static __device__ __forceinline__ int load(Acc (&values)[Lines], const Run& terms, Index first) {
    const auto count = static_cast<int>(detail::smaller(step, terms.size() - first));
#pragma unroll
    for (int line = 0; line < Lines; ++line) {
      const int at = line * warp_size + lane();
      values[line] = at < count ? contiguous(terms)(first + lane() + line * warp_size) : Acc{0};
    }
    return count;
  }
};

}  // namespace kiln::cuda::segmented
