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
};

inline constexpr Family all_families[] = {
    Family::dense,       Family::spectrum,       Family::low_rank,
    Family::gaussian,    Family::graded,         Family::diagonal,
    Family::tridiagonal, Family::near_underflow, Family::near_overflow};

// Whether the smallest eigenvalue is below what rounding to 11 bits disturbs.
constexpr bool is_ill_conditioned(Family family) {
  return family == Family::spectrum || family == Family::low_rank || family == Family::gaussian ||
         family == Family::tridiagonal;
}

// Exactly symmetric, n by n.
template <class T>
std::vector<T> make_matrix(Family family, Index n, std::uint64_t seed);

}  // namespace kiln::support
