#pragma once

// Positive definite matrices that have broken other factorisations.

#include <kiln/base/strided.hpp>
#include <vector>

namespace kiln::support {

enum class Family {
  dense,     // G·Gᵀ/n + 0.01·I
  spectrum,  // Eigenvalues from 1 to 1e-5
  low_rank,  // G·Gᵀ/64 + 1e-4·I, with G of 64 columns
  gaussian,  // exp(−d²/0.1) between random points of the unit square, + 1e-3·I
  graded,    // Dense, with rows and columns scaled over twelve decades
  diagonal,
  tridiagonal,
  near_underflow,  // Dense, scaled as a whole
  near_overflow,
  // These have many like terms in each sum, whose rounding errors can share a sign. The seed
  // chooses their constants, and u is the type's roundoff.
  constant_correlation,  // 1 on the diagonal and 1 − δ elsewhere, for δ from 2¹⁰·u to 2¹⁸·u
  weak_correlation,      // The same with about √u off the diagonal
  random_effects,        // An effect that all share, one for each group of rows, and small noise
  brownian,              // c·(min(i, j) + 1)
  autoregressive,        // ρ^|i − j|, for ρ from 0.9 to 0.9997
  banded,                // A moving average: c·max(0, w − |i − j|), and a little noise
  heavy_fill,            // L·Lᵀ, where L has a unit diagonal and c below it
  bordered,              // The same with c only in L's lower left quarter
  sparse_fill,  // A graph's shifted Laplacian, with 8 neighbours far apart: its factor fills in
};

inline constexpr Family all_families[] = {
    Family::dense,       Family::spectrum,       Family::low_rank,
    Family::gaussian,    Family::graded,         Family::diagonal,
    Family::tridiagonal, Family::near_underflow, Family::near_overflow};

inline constexpr Family structured_families[] = {
    Family::constant_correlation, Family::weak_correlation,
    Family::random_effects,       Family::brownian,
    Family::autoregressive,       Family::banded,
    Family::heavy_fill,           Family::bordered,
    Family::sparse_fill};

KILN_FUNCTION constexpr bool is_structured(Family family) {
  return family >= Family::constant_correlation;
}

// Whether the smallest eigenvalue is below what rounding to 11 bits disturbs.
constexpr bool is_ill_conditioned(Family family) {
  return family == Family::spectrum || family == Family::low_rank || family == Family::gaussian ||
         family == Family::tridiagonal || is_structured(family);
}

// Exactly symmetric or Hermitian, n by n, by rows. A complex one is D·A·Dᴴ for a diagonal D of
// random phases, which keeps the real A's eigenvalues and its like terms. The dense one has a
// complex G too.
template <class T>
std::vector<T> make_matrix(Family family, Index n, std::uint64_t seed);

}  // namespace kiln::support
