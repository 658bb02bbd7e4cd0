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

using GemmFamily =
    Family<ProductMicrokernels<half, half>, ProductMicrokernels<half, float>,
           ProductMicrokernels<bfloat16, bfloat16>, ProductMicrokernels<bfloat16, float>,
           ProductMicrokernels<float, float>, ProductMicrokernels<double, double>>;

}  // namespace kiln::host
