#pragma once

#include "runtime/microkernels.hpp"

namespace kiln::host {

inline constexpr Index thin_rows = 16;  // The largest m and n of a thin product,
inline constexpr Index thin_columns = 192;
inline constexpr Index thin_depth = 2048;  // and the most of k that it takes at once.

template <class Acc>
constexpr Index tile_work_bytes(Index m, Index n) {
  return strips_work_bytes<Acc>(m) +
         round_up(m, strip_rows) * round_up(n * Index{sizeof(Acc)}, panel_bytes);
}
// In two slices at least, which bounds the error of a lane's sum.
constexpr Index thin_slice(Index k) { return detail::smaller(thin_depth, round_up(k, 32) / 2); }
template <class Acc>
constexpr Index thin_work_bytes(Index m, Index k) {
  return m * (thin_slice(k) * Index{sizeof(Acc)} + line_bytes);
}

template <class In, class Out>
class ProductMicrokernels {
 public:
  // Neither takes a product whose k or alpha is 0.
  virtual void multiply_tile(const GemmProblem<In, Out>& p, void* work) const = 0;
  // b's columns are contiguous.
  virtual void multiply_thin(const GemmProblem<In, Out>& p, void* work) const = 0;

 protected:
  ~ProductMicrokernels() = default;
};

inline constexpr Index largest_unpacked = 128;

template <class T>
bool has_contiguous_rows(const Strided<T, 3>& x) {
  return x.stride[2] == 1 || x.extent[2] == 1;
}

// For batches of floats or doubles that are too small to repay packing. Neither takes a product
// whose k or alpha is 0.
template <class T>
class BatchMicrokernels {
 public:
  // The rows of c are contiguous, and k is at most `largest_unpacked`.
  virtual void multiply_each(const BatchedGemmProblem<T, T>& p) const = 0;
  // With a matrix in each lane. The first stride of c is 1, and those of a and b are 1 or 0.
  virtual void multiply_interleaved(const BatchedGemmProblem<T, T>& p) const = 0;

 protected:
  ~BatchMicrokernels() = default;
};

using GemmFamily =
    Family<ProductMicrokernels<half, half>, ProductMicrokernels<half, float>,
           ProductMicrokernels<bfloat16, bfloat16>, ProductMicrokernels<bfloat16, float>,
           ProductMicrokernels<float, float>, ProductMicrokernels<double, double>,
           BatchMicrokernels<float>, BatchMicrokernels<double>>;

}  // namespace kiln::host
