#pragma once

#include "runtime/microkernels.hpp"

namespace kiln::host {

inline constexpr Index thin_rows = 16;  // The largest m and n of a thin product,
inline constexpr Index thin_columns = 192;
inline constexpr Index thin_depth = 2048;  // and the most of k that it takes at once.

template <class Acc>
constexpr Index tile_room(Index m, Index n) {
  return strips_room<Acc>(m) +
         round_up(m, strip_rows) * round_up(n * Index{sizeof(Acc)}, panel_bytes);
}
// In two pieces at least, which bounds the error of a lane's sum.
constexpr Index thin_piece(Index k) { return detail::smaller(thin_depth, round_up(k, 32) / 2); }
template <class Acc>
constexpr Index thin_room(Index m, Index k) {
  return m * (thin_piece(k) * Index{sizeof(Acc)} + line_bytes);
}

template <class In, class Out>
class ProductLoops {
 public:
  // Neither takes a product whose k or alpha is 0.
  virtual void multiply_tile(const GemmProblem<In, Out>& p, void* room) const = 0;
  // b's columns are contiguous.
  virtual void multiply_thin(const GemmProblem<In, Out>& p, void* room) const = 0;

 protected:
  ~ProductLoops() = default;
};

using GemmFamily =
    Family<ProductLoops<half, half>, ProductLoops<half, float>, ProductLoops<bfloat16, bfloat16>,
           ProductLoops<bfloat16, float>, ProductLoops<float, float>, ProductLoops<double, double>>;

}  // namespace kiln::host
