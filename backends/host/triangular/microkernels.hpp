#pragma once

#include "runtime/microkernels.hpp"

namespace kiln::host {

using detail::LeftForm;

// Fewer right-hand sides than this are taken one by one, or by a matrix in each lane.
inline constexpr Index wide_columns = 6;
// More lie in the lanes of panels, which have up to this many rows.
inline constexpr Index panel_order = 128;
// The most rows of a product's operand that are packed at once.
inline constexpr Index packed_rows = 240;

// For matrices of up to this order, and this many columns at a time.
template <class T>
constexpr Index wide_work_bytes(Index n, Index columns) {
  const Index panel = round_up(std::min(n, panel_order), strip_rows) * (panel_bytes + 8);
  return n <= panel_order
             ? panel
             : std::max(panel, strips_work_bytes<T>(std::min(packed_rows, std::max(n, columns))));
}
constexpr Index lanes_work_bytes(Index n, Index columns) {
  return n * (n + 1 + columns) * line_bytes;
}

// One triangle, and how it is used.
template <class T>
struct Sweep {
  Strided<const T, 2> a;
  bool upper, unit, solves;

  Sweep back() const { return {transposed(a), !upper, unit, solves}; }
};

// With `and_back`, each goes on to the transposed triangle, as a Cholesky solve does.
template <class T>
class TriangularMicrokernels {
 public:
  // b ← a⁻¹·b or a·b. With `work`, of wide_work_bytes, the columns lie in the lanes and are at most
  // `packed_rows`. Without, they go one by one.
  virtual void apply(const Sweep<T>& sweep, bool and_back, const Strided<T, 2>& b, void* work,
                     const Operands& next) const = 0;
  // A matrix in each lane, for `count` from `first` on of a batch that is not mixed. It leaves out
  // alpha. Takes lanes_work_bytes.
  virtual void apply_in_lanes(const LeftForm<T>& p, bool and_back, Index first, Index count,
                              void* work) const = 0;

 protected:
  ~TriangularMicrokernels() = default;
};

using TriangularFamily = Family<TriangularMicrokernels<float>, TriangularMicrokernels<double>>;

template <class T>
const TriangularMicrokernels<T>& triangular_microkernels(Simd simd) {
  return get<TriangularMicrokernels<T>>(built_for<TriangularFamily>(simd));
}

}  // namespace kiln::host
