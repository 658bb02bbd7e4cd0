#pragma once

// How each family is made, for the host and the GPU: entries from a formula and, for most, from a
// Gram matrix G·Gᵀ.

#include <limits>

#include "support/families.hpp"
#include "support/random.hpp"

namespace kiln::support {

// G has this many columns of standard normal values. For `spectrum` it is then made orthogonal, and
// its columns are multiplied by `spectrum_root`.
KILN_FUNCTION Index gram_columns(Family family, Index n) {
  const bool none = family == Family::gaussian || family == Family::diagonal ||
                    family == Family::tridiagonal || is_structured(family);
  return none ? 0 : family == Family::low_rank ? 64 : n;
}

KILN_FUNCTION double spectrum_root(Index column, Index n) {
  return ::pow(1e-5, n < 2 ? 0 : 0.5 * static_cast<double>(column) / static_cast<double>(n - 1));
}

template <class T>
KILN_FUNCTION double structured_entry(Family family, Index n, Index i, Index j,
                                      std::uint64_t seed) {
  constexpr int digits = std::numeric_limits<T>::digits;
  const auto between = [&](double low, double high, int draw) {
    return low + (high - low) * random_uniform(seed + 2, draw);
  };
  const double c = between(0.5, 1, 0);
  const double identity = i == j ? 1 : 0;
  const double noise = ::exp2(between(10, 18, 1) - digits);
  const auto column = static_cast<double>(j);
  const auto distance = static_cast<double>(i - j);
  const auto width = static_cast<Index>(between(0.1, 0.6, 2) * static_cast<double>(n)) + 1;
  const Index half = n / 2;
  switch (family) {
    case Family::constant_correlation:
      return c * (i == j ? 1 : 1 - noise);
    case Family::weak_correlation:
      return c * (i == j ? 1 : ::exp2(between(-5, 2, 1) - digits / 2.0));
    case Family::random_effects:
      return between(0, 1, 3) + (i / width == j / width ? c : 0) + 4 * noise * identity;
    case Family::brownian:
      return c * (column + 1);
    case Family::autoregressive:
      return c * ::pow(1 - ::pow(10.0, between(-3.5, -1, 1)), distance);
    case Family::banded:
      return c * ::fmax(0.0, static_cast<double>(width) * (1 + 1e-3 * identity) - distance);
    case Family::heavy_fill:
      return c * c * column + (i == j ? 1 : c);
    case Family::sparse_fill:
      for (int draw = 4; draw < 8 && i != j; ++draw) {
        const auto step = static_cast<Index>(between(0, 1, draw) * static_cast<double>(n));
        if (i - j == step || i - j == n - step)
          return -c * (1 - random_uniform(seed + 3, i * n + j) / 8);
      }
      return 8 * c * identity;
    default:
      if (j < half) return i < half ? identity : c;
      return c * c * static_cast<double>(half) * (1 + identity);
  }
}

// For j ≤ i.
template <class T>
KILN_FUNCTION double family_entry(Family family, Index n, double gram, Index i, Index j,
                                  std::uint64_t seed) {
  if (is_structured(family)) return structured_entry<T>(family, n, i, j, seed);
  const auto uniform = [&](Index position) { return random_uniform(seed + 1, position); };
  const double identity = i == j ? 1 : 0;
  const double dense = gram / static_cast<double>(n) + 0.01 * identity;
  switch (family) {
    case Family::spectrum:
      return gram;
    case Family::low_rank:
      return gram / 64 + 1e-4 * identity;
    case Family::gaussian: {
      const double dx = uniform(2 * i) - uniform(2 * j);
      const double dy = uniform(2 * i + 1) - uniform(2 * j + 1);
      return ::exp(-(dx * dx + dy * dy) / 0.1) + 1e-3 * identity;
    }
    case Family::graded:
      return dense * ::pow(10.0, 12 * (uniform(i) + uniform(j) - 1));
    case Family::diagonal:
      return identity * (0.1 + 10 * uniform(i));
    case Family::tridiagonal:
      return i == j + 1 ? -1 : 2 * identity;
    case Family::near_underflow:
      return ::ldexp(dense, std::numeric_limits<T>::min_exponent + 6);
    case Family::near_overflow:
      return ::ldexp(dense, std::numeric_limits<T>::max_exponent - 5);
    default:
      return dense;
  }
}

}  // namespace kiln::support
