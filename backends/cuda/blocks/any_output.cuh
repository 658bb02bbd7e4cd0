#pragma once

#include "runtime/kernel.cuh"

namespace kiln::cuda {

// As `convert`, which rounds once too, in one instruction.
inline __device__ void round_into(float& y, double value) { y = static_cast<float>(value); }
inline __device__ void round_into(half& y, double value) {
  y.bits = __half_as_ushort(__double2half(value));
}
inline __device__ void round_into(bfloat16& y, double value) {
  y.bits = __bfloat16_as_ushort(__double2bfloat16(value));
}

// A matrix of half, bfloat16 or float, so that the three share a kernel.
class AnyOutput {
 public:
  template <class Out>
  explicit AnyOutput(const Strided<Out, 2>& y)
      : data_(y.data),
        stride_{y.stride[0], y.stride[1]},
        is_float_(std::is_same_v<Out, float>),
        is_half_(std::is_same_v<Out, half>) {}

  // Calls `use` with the matrix in its own type, but without extents.
  template <class Use>
  __device__ __forceinline__ void visit(const Use& use) const {
    is_float_ ? use(as<float>()) : is_half_ ? use(as<half>()) : use(as<bfloat16>());
  }

  __device__ void store(Index row, Index column, double value) const {
    visit([&](const auto& y) { round_into(y(row, column), value); });
  }

 private:
  template <class Out>
  __device__ Strided<Out, 2> as() const {
    return {static_cast<Out*>(data_), {}, {stride_[0], stride_[1]}};
  }

  void* data_;
  Index stride_[2];
  bool is_float_, is_half_;
};

}  // namespace kiln::cuda
