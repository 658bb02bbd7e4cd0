#pragma once

#include <kiln/host/backend.hpp>

#include "runtime/microkernels.hpp"

namespace kiln::host {

constexpr Index factor_work_bytes(Index n) { return round_up(n, strip_rows) * (panel_bytes + 8); }

// Rows of `block_order` columns are packed in groups of this many,
template <class T>
inline constexpr Index packed_group = panel_bytes / sizeof(T);
// and take this many elements.
template <class T>
constexpr Index packed_size(Index rows) {
  return round_up(rows, packed_group<T>) * block_order;
}

// The entries to a row of matrices in lanes. Complex rows of a power of two would share the sets of
// L1.
template <class T>
constexpr Index lanes_pitch(Index n) {
  return detail::is_complex<T> && n % 16 == 0 ? n + 1 : n;
}
template <class T>
constexpr Index batch_work_bytes(Index n) {
  return n * lanes_pitch<T>(n) * detail::Scalar<T>::parts * line_bytes;
}

// The diagonal beside a panel's rows. It is often large beside all that is subtracted from it, so
// it is a compensated (Kahan) sum, which owes its `excess`.
template <class T>
struct RunningDiagonal {
  Strided<const T, 1> from;
  Strided<T, 1> to;
  T* excess;
};

// For real or complex matrices.
template <class T>
class LaneMicrokernels {
 public:
  virtual int lanes() const = 0;
  // A matrix in each lane. Takes batch_work_bytes<T>(n).
  virtual void factor_batch(const CholeskyProblem<T>& p, void* work) const = 0;

 protected:
  ~LaneMicrokernels() = default;
};

// Each reads `from` and writes `to`, which may be the same, and uses lower triangles only.
template <class T>
class CholeskyMicrokernels {
 public:
  // Factors from + shift·I, and returns info. Takes factor_work_bytes(n).
  virtual int factor(const Strided<const T, 2>& from, T shift, const Strided<T, 2>& to,
                     void* work) const = 0;
  // to = from·L⁻ᵀ, for L of `block_order`. The rows are also packed, and the squares of each are
  // subtracted from the diagonal. Takes factor_work_bytes(block_order).
  virtual void solve(const Strided<const T, 2>& l, const Strided<const T, 2>& from,
                     const Strided<T, 2>& to, T* packed, const RunningDiagonal<T>& diagonal,
                     void* work) const = 0;
  // to = from − a·bᵀ, where j ≤ i + lead. Takes the strips_work_bytes of its longer side.
  virtual void update(const Strided<const T, 2>& a, const Strided<const T, 2>& b, Index lead,
                      const Strided<const T, 2>& from, const Strided<T, 2>& to,
                      void* work) const = 0;
  // The same for operands that start at groups of what `solve` packed.
  virtual void update_packed(const T* a, const T* b, Index lead, const Strided<const T, 2>& from,
                             const Strided<T, 2>& to) const = 0;

 protected:
  ~CholeskyMicrokernels() = default;
};

using CholeskyFamily = Family<CholeskyMicrokernels<float>, CholeskyMicrokernels<double>,
                              LaneMicrokernels<float>, LaneMicrokernels<double>,
                              LaneMicrokernels<complex<float>>, LaneMicrokernels<complex<double>>>;

}  // namespace kiln::host
