#pragma once

// Products of fragments by mma.sync. A fragment is 16 by 8: two core matrices of 8 by 8. These are
// the lanes that hold it, a pair of columns each:
//
//                 columns  0 1  2 3  4 5  6 7
//   core[0]   row 0          0    1    2    3
//             row 1          4    5    6    7
//               ⋮
//             row 7         28   29   30   31
//   core[1]   row 8          0    1    2    3
//               ⋮
//             row 15        28   29   30   31
//
// A float is multiplied as two fp16 words: its rounded value, and what rounding left over. Of the
// four products, that of the two low words is below fp32's roundoff and is left out (Ootomo and
// Yokota).

#include <cuda_fp16.h>

#include "ptx/mma.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {

inline constexpr int core_size = 8;

// A lane's share of an 8 by 8 core matrix.
template <class T>
using Pair = Pack<T, 2>;

template <class T>
struct Fragment {
  Pair<T> core[2];
};

inline __device__ int lane_index() { return threadIdx.x % warp_size; }
inline __device__ int lane_row() { return lane_index() / 4; }
inline __device__ int lane_column() { return threadIdx.x % 4 * 2; }

// The same from a register. Short of those, the assembler reads the thread's number again for each
// use, which takes as long as a dozen dependent instructions.
struct Lane {
  int index;

  static __device__ Lane kept() { return {__shfl_sync(all_lanes, lane_index(), lane_index())}; }
  __device__ int row() const { return index >> 2; }
  __device__ int column() const { return index << 1 & 6; }
};

// For floats, the two high words and then the two low ones.
inline __device__ Pair<float> as_operand(const Pair<float>& x) {
  const __half2 high = __floats2half2_rn(x.at[0], x.at[1]);
  const __half2 low = __floats2half2_rn(x.at[0] - __low2float(high), x.at[1] - __high2float(high));
  Pair<float> words;
  memcpy(&words.at[0], &high, sizeof(high));
  memcpy(&words.at[1], &low, sizeof(low));
  return words;
}

inline __device__ Pair<double> as_operand(const Pair<double>& x) { return x; }

template <class T>
__device__ Fragment<T> as_operand(const Fragment<T>& x) {
  return {{as_operand(x.core[0]), as_operand(x.core[1])}};
}

inline __device__ std::uint32_t high(const Pair<float>& x) { return __float_as_uint(x.at[0]); }
inline __device__ std::uint32_t low(const Pair<float>& x) { return __float_as_uint(x.at[1]); }
inline __device__ std::uint32_t negated(std::uint32_t halves) { return halves ^ 0x80008000; }

// Of an operand.
inline __device__ Pair<float> negated(const Pair<float>& x) {
  return {{__uint_as_float(negated(high(x))), __uint_as_float(negated(low(x)))}};
}
inline __device__ Pair<double> negated(const Pair<double>& x) { return {{-x.at[0], -x.at[1]}}; }

inline __device__ Fragment<float> plus(const Fragment<float>& c, const float (&sum)[4]) {
  return {{{c.core[0].at[0] + sum[0], c.core[0].at[1] + sum[1]},
           {c.core[1].at[0] + sum[2], c.core[1].at[1] + sum[3]}}};
}

template <class T>
__device__ Pair<T> plus(const Pair<T>& a, const Pair<T> b) {
  return {{a.at[0] + b.at[0], a.at[1] + b.at[1]}};
}

template <class T>
__device__ Fragment<T> plus(const Fragment<T>& a, const Fragment<T>& b) {
  return {{plus(a.core[0], b.core[0]), plus(a.core[1], b.core[1])}};
}

// c − a·bᵀ, for operands of 8 columns. The tensor cores truncate, so the small terms go first and c
// is added outside them.
inline __device__ Fragment<float> minus_product(const Fragment<float>& c, const Fragment<float>& a,
                                                const Pair<float>& b) {
  const auto& [top, bottom] = a.core;
  float sum[4] = {};
  ptx::mma(sum, {low(top), low(bottom), high(top), high(bottom)},
           {negated(high(b)), negated(low(b))});
  ptx::mma(sum, {high(top), high(bottom)}, negated(high(b)));
  return plus(c, sum);
}

// Here c is the instruction's accumulator, so it is rounded once for each column. The instruction's
// k runs over the even columns and then the odd ones, in both operands.
inline __device__ Fragment<double> minus_product(const Fragment<double>& c,
                                                 const Fragment<double>& a, const Pair<double>& b) {
  const auto& [top, bottom] = a.core;
  double sum[4] = {c.core[0].at[0], c.core[0].at[1], c.core[1].at[0], c.core[1].at[1]};
  ptx::mma(sum, {-top.at[0], -bottom.at[0], -top.at[1], -bottom.at[1]}, b.at);
  return {{{sum[0], sum[1]}, {sum[2], sum[3]}}};
}

// The B operand of m16n8k16: two core matrices side by side. In memory it takes 64 pairs, arranged
// so that a lane reads just the registers that an instruction wants, 16 bytes at a time and without
// bank conflicts.
template <class T>
struct FragmentB {
  static constexpr int pairs = 2 * warp_size;
  Pair<T> left, right;

  static __device__ FragmentB load(const Pair<T>* memory, int lane = lane_index()) {
    if constexpr (sizeof(T) == 8) {
      return {memory[lane], memory[warp_size + lane]};
    } else {
      const auto words = load_pack<4>(memory[2 * lane].at);
      return {{{words.at[0], words.at[2]}}, {{words.at[1], words.at[3]}}};
    }
  }

  __device__ void store(Pair<T>* memory, int lane = lane_index()) const {
    if constexpr (sizeof(T) == 8) {
      memory[lane] = left;
      memory[warp_size + lane] = right;
    } else {
      store_pack(memory[2 * lane].at,
                 Pack<T, 4>{{left.at[0], right.at[0], left.at[1], right.at[1]}});
    }
  }
};

// c − a·bᵀ, for operands of 16 columns.
inline __device__ Fragment<float> minus_product(const Fragment<float>& c,
                                                const Fragment<float> (&a)[2],
                                                const FragmentB<float>& b) {
  std::uint32_t a_high[4];
  std::uint32_t a_low[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    a_high[i] = negated(high(a[i / 2].core[i % 2]));
    a_low[i] = negated(low(a[i / 2].core[i % 2]));
  }
  float sum[4] = {};
  ptx::mma(sum, a_low, {high(b.left), high(b.right)});
  ptx::mma(sum, a_high, {low(b.left), low(b.right)});
  ptx::mma(sum, a_high, {high(b.left), high(b.right)});
  return plus(c, sum);
}

inline __device__ Fragment<double> minus_product(const Fragment<double>& c,
                                                 const Fragment<double> (&a)[2],
                                                 const FragmentB<double>& b) {
  return minus_product(minus_product(c, a[0], b.left), a[1], b.right);
}

// Either of them with c rounded once. That costs a double four additions, which hold up the tensor
// cores.
template <class T, class A, class B>
__device__ Fragment<T> minus_sum(const Fragment<T>& c, const A& a, const B& b) {
  if constexpr (sizeof(T) == 8) {
    return plus(c, minus_product({}, a, b));
  } else {
    return minus_product(c, a, b);
  }
}

}  // namespace kiln::cuda
