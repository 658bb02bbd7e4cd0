#pragma once

// The GEMV on Blackwell, whose hardware converts e2m1 to half, and loads four blocks at once. Each
// architecture's file has kernels of its own.

#include "gemv/kernel.cuh"
#include "ptx/e2m1.cuh"

namespace kiln::cuda::gemv {
namespace {

// Eight neighbouring values.
struct Halves {
  std::uint32_t word[4];

  __device__ explicit Halves(std::uint32_t codes) { ptx::widen_e2m1(word, codes); }
  __device__ __half2& pair(int j) { return reinterpret_cast<__half2&>(word[j]); }
};

// Products of two values are quarters up to 36, so a half sums eight of them exactly. It could hold
// neither sixteen nor the product of two scales.
template <int Blocks>
class HalfProduct : public QuantisedVector<Blocks> {
 public:
  using QuantisedVector<Blocks>::QuantisedVector;
  static constexpr float unit = 1;
  static constexpr int resident = Blocks == 4 ? 5 : 7;

  __device__ void add(const Slice<Blocks> (&a)[rows]) {
#pragma unroll
    for (int block = 0; block < Blocks; ++block) {
      __half2 dot[rows] = {};
#pragma unroll
      for (int word = 2 * block; word < 2 * block + 2; ++word) {
        Halves x(this->x_.word[word]);
#pragma unroll
        for (int row = 0; row < rows; ++row) {
          Halves values(a[row].word[word]);
#pragma unroll
          for (int j = 0; j < 4; ++j) dot[row] = __hfma2(values.pair(j), x.pair(j), dot[row]);
        }
      }
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        sum_[row] = fmaf(__low2float(dot[row]) + __high2float(dot[row]),
                         this->x_.scale(block) * a[row].scale(block), sum_[row]);
      }
    }
  }

  __device__ float sum(int row) const { return sum_[row]; }

 private:
  float sum_[rows] = {};
};

// As TensorProduct, but the values come in the order of x, and at their own size.
template <int Blocks>
class WeightProduct : public UnquantizedVector<half, Blocks> {
 public:
  using UnquantizedVector<half, Blocks>::UnquantizedVector;
  static constexpr float unit = 1;
  static constexpr int resident = Blocks == 4 ? 4 : 6;

  __device__ void add(const Slice<Blocks> (&a)[rows]) {
    std::uint32_t x[2 * Blocks][2][2];
    memcpy(x, this->x_, sizeof(x));
#pragma unroll
    for (int word = 0; word < 2 * Blocks; ++word) {
#pragma unroll
      for (int row = 0; row < rows; row += 2) {
        const Halves upper = scaled(a[row], word);
        const Halves lower = scaled(a[row + 1], word);
#pragma unroll
        for (int j = 0; j < 4; j += 2) {
          ptx::mma(sums_[row / 2],
                   {upper.word[j], lower.word[j], upper.word[j + 1], lower.word[j + 1]},
                   x[word][j / 2]);
        }
      }
    }
  }

  __device__ float sum(int row) const { return on_diagonal(sums_[row / 2], row % 2); }

 private:
  __device__ static Halves scaled(const Slice<Blocks>& a, int word) {
    const __half2 scales = a.scales(word / 4);
    const __half2 scale = word % 4 < 2 ? __low2half2(scales) : __high2half2(scales);
    Halves values(a.word[word]);
#pragma unroll
    for (int j = 0; j < 4; ++j) values.pair(j) = __hmul2(values.pair(j), scale);
    return values;
  }

  float sums_[rows / 2][4] = {};
};

template <int Blocks, class Out>
cudaError_t start_loading(const GemvProblem<Out>& problem, const Queue& queue) {
  return start_product<HalfProduct<Blocks>, Blocks>(problem, queue);
}

template <int Blocks, class In, class Out>
cudaError_t start_loading(const WeightGemvProblem<In, Out>& problem, const Queue& queue) {
  if constexpr (std::is_same_v<In, half>) {
    return start_product<WeightProduct<Blocks>, Blocks>(problem, queue);
  } else {
    return cudaErrorNotSupported;
  }
}

cudaError_t launch_converting(Any<ops::Gemv> problem, const Plan& plan, const Queue& queue) {
  const int blocks = plan.parameters<int>();
  return problem.visit([&](const auto& p) {
    return blocks == 4   ? start_loading<4>(p, queue)
           : blocks == 2 ? start_loading<2>(p, queue)
                         : start_loading<1>(p, queue);
  });
}

}  // namespace
}  // namespace kiln::cuda::gemv
