#pragma once

// Moves up to 16 rows of the caller's matrix, at any strides, to and from a warp's fragments. What
// lies outside them is read as zero.

#include "blocks/fragment.cuh"

namespace kiln::cuda {

template <class To, class From>
__device__ Pair<To> pair_as(const Pair<From>& pair) {
  return {{static_cast<To>(pair.at[0]), static_cast<To>(pair.at[1])}};
}

template <class U>
class FragmentRows {
 public:
  using T = std::remove_const_t<U>;

  // The rows of `tile` from `first` on. It may end before them.
  __device__ FragmentRows(const Strided<U, 2>& tile, Index first) : step_(tile.stride[1]) {
    const auto lower_end = reinterpret_cast<std::uintptr_t>(tile.data - (step_ < 0 ? 1 : 0));
    paired_ = llabs(step_) == 1 && (tile.stride[0] | tile.extent[1]) % 2 == 0 &&
              lower_end % sizeof(Pair<T>) == 0;
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const Index row = first + h * core_size + lane_row();
      start_[h] = &tile(row, lane_column());
      remaining_[h] = row < tile.extent[0] ? static_cast<int>(tile.extent[1]) - lane_column() : 0;
    }
  }

  // Leaves out what lies to the right of a diagonal that starts at this column.
  __device__ void keep_lower(int column) {
    paired_ = false;
#pragma unroll
    for (int h = 0; h < 2; ++h)
      remaining_[h] = min(remaining_[h], column + h * core_size + lane_row() + 1 - lane_column());
  }

  // x holds the fragments from `first` on, here and below.
  template <int Count>
  __device__ __forceinline__ void read(Fragment<T> (&x)[Count], int first = 0) const {
    for_each_pair<Count>(
        first,
        [&](int b, int h, U* lower, bool inside, bool swapped) {
          const Pair<T> pair = inside ? load_pack<2>(lower) : Pair<T>{};
          x[b].core[h] = {{pair.at[swapped ? 1 : 0], pair.at[swapped ? 0 : 1]}};
        },
        [&](int b, int h, int e, U* entry, bool inside) {
          x[b].core[h].at[e] = inside ? *entry : 0;
        });
  }

  template <class V, int Count>
  __device__ __forceinline__ void write(const Fragment<V> (&x)[Count], int first = 0) const {
    for_each_pair<Count>(
        first,
        [&](int b, int h, U* lower, bool inside, bool swapped) {
          const Pair<T> pair = pair_as<T>(x[b].core[h]);
          // The compiler would split an ordinary store in two.
          using Both = std::conditional_t<sizeof(T) == 4, float2, double2>;
          if (inside)
            __stwb(reinterpret_cast<Both*>(lower),
                   Both{pair.at[swapped ? 1 : 0], pair.at[swapped ? 0 : 1]});
        },
        [&](int b, int h, int e, U* entry, bool inside) {
          if (inside) *entry = static_cast<T>(x[b].core[h].at[e]);
        });
  }

 private:
  template <int Count, class Both, class One>
  __device__ __forceinline__ void for_each_pair(int first, const Both& both, const One& one) const {
    __builtin_assume(__isGlobal(start_[0]));
    __builtin_assume(__isGlobal(start_[1]));
    const auto in_pairs = [&](int step) {
#pragma unroll
      for (int at = 0; at < 2 * Count; ++at) {
        const int column = (first + at / 2) * core_size;
        both(at / 2, at % 2, start_[at % 2] + (step > 0 ? column : -column - 1),
             column < remaining_[at % 2], step < 0);
      }
    };
    if (paired_ && step_ > 0) return in_pairs(1);
    if (paired_) return in_pairs(-1);
    const Index step = afresh(step_);
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      U* entry = start_[h] + first * core_size * step;
#pragma unroll
      for (int b = 0; b < Count; ++b, entry += core_size * step) {
#pragma unroll
        for (int e = 0; e < 2; ++e)
          one(b, h, e, entry + e * step, (first + b) * core_size + e < remaining_[h]);
      }
    }
  }

  U* start_[2];       // At the lane's first column.
  int remaining_[2];  // The columns from there on.
  Index step_;
  bool paired_;  // Whether a lane's pair can move in one instruction.
};

template <class To, class From, int Count>
__device__ __forceinline__ void scale_fragments(Fragment<To> (&to)[Count], To factor,
                                                const Fragment<From> (&from)[Count]) {
#pragma unroll
  for (int at = 0; at < 4 * Count; ++at)
    to[at / 4].core[at / 2 % 2].at[at % 2] = factor * from[at / 4].core[at / 2 % 2].at[at % 2];
}

template <class To, class From, int Count>
__device__ __forceinline__ void convert_fragments(Fragment<To> (&to)[Count],
                                                  const Fragment<From> (&from)[Count]) {
#pragma unroll
  for (int at = 0; at < 2 * Count; ++at)
    to[at / 2].core[at % 2] = pair_as<To>(from[at / 2].core[at % 2]);
}

// 16 rows of the identity, whose diagonal starts at this column.
template <class T, int Count>
__device__ __forceinline__ void set_identity(Fragment<T> (&x)[Count], int column) {
  const int ahead = column + lane_row() - lane_column();
#pragma unroll
  for (int at = 0; at < 4 * Count; ++at)
    x[at / 4].core[at / 2 % 2].at[at % 2] = ahead == (at / 4 - at / 2 % 2) * core_size + at % 2;
}

}  // namespace kiln::cuda
