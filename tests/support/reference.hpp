#pragma once

// The accuracy rules, and decoders written from the formats' definitions. None of this calls the
// library's arithmetic.

#include <cmath>
#include <cstdint>
#include <kiln/base/strided.hpp>
#include <kiln/half.hpp>
#include <limits>
#include <vector>

#include "support/scalars.hpp"

namespace kiln::support {

double value_of(half x);
double value_of(bfloat16 x);
template <class T>
T value_of(T x) {
  return x;
}

double e2m1_value(unsigned code);
double e4m3_value(unsigned code);
// Rows of NVFP4, one after the other.
std::vector<double> dequantize(const std::vector<std::uint8_t>& values,
                               const std::vector<std::uint8_t>& scales);

// cuBLASLt's layout of the scales of one matrix, and a batch of row-major scales moved into it.
Index tiled_size(Index m, Index blocks);
Index tiled_position(Index row, Index block, Index blocks);
std::vector<std::uint8_t> tiled(const std::vector<std::uint8_t>& scales, Index batch, Index m,
                                Index blocks, std::uint8_t padding);

template <class T>
std::vector<Wide<T>> doubles(const std::vector<T>& values) {
  std::vector<Wide<T>> wide(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    wide[i] = static_cast<Wide<T>>(value_of(values[i]));
  return wide;
}

// For making inputs.
template <class T>
T from_double(Wide<T> x) {
  if constexpr (is_complex<T>) {
    return {static_cast<Real<T>>(x.real()), static_cast<Real<T>>(x.imag())};
  } else {
    return static_cast<T>(static_cast<std::conditional_t<sizeof(T) == 2, float, double>>(x));
  }
}

template <class T>
std::vector<T> narrowed(const std::vector<Wide<T>>& values) {
  std::vector<T> narrow(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) narrow[i] = from_double<T>(values[i]);
  return narrow;
}

// Of the arithmetic behind an output of type T.
template <class T>
inline constexpr double roundoff = std::is_integral_v<T>             ? 0
                                   : std::is_same_v<Real<T>, double> ? 0x1p-53
                                                                     : 0x1p-24;

// Half the spacing of T's values around x.
template <class T>
double half_unit(double x) {
  constexpr bool is_half = std::is_same_v<T, half>;
  constexpr int digits = is_half                       ? 11
                         : std::is_same_v<T, bfloat16> ? 8
                                                       : std::numeric_limits<T>::digits;
  constexpr int lowest = is_half ? -14 : std::is_same_v<T, double> ? -1022 : -126;
  return std::isfinite(x) ? std::ldexp(1.0, std::max(std::ilogb(x), lowest) - digits) : 0;
}

// The worst of many comparisons.
struct Verdict {
  double error = 0;  // Relative to the sum of the terms' magnitudes.
  Index wrong = 0;   // How many break the rule.
  Index first_wrong = -1;

  void add(Index position, double difference, double magnitude, double allowed) {
    if (magnitude > 0 && !std::isnan(error) && !(difference <= error * magnitude))
      error = difference / magnitude;
    if (!(difference <= allowed) && wrong++ == 0) first_wrong = position;
  }
};

// A running sum that is exact for integers, and compensated for the rest.
class ExactSum {
 public:
  template <class In>
  void add(In x) {
    const auto term = static_cast<long double>(value_of(x));
    const long double corrected = term - lost_;
    const long double next = sum_ + corrected;
    if constexpr (std::is_same_v<In, double>) lost_ = (next - sum_) - corrected;
    sum_ = next;
    magnitude_ += static_cast<double>(std::abs(term));
  }

  template <class Out>
  void judge(Verdict& verdict, Index position, Out got) const {
    double allowed = 64 * roundoff<Out> * magnitude_;
    if constexpr (sizeof(Out) == 2) allowed += half_unit<Out>(value_of(got));
    verdict.add(position, static_cast<double>(std::abs(value_of(got) - sum_)), magnitude_, allowed);
  }

 private:
  long double sum_ = 0;
  long double lost_ = 0;
  double magnitude_ = 0;
};

template <class In, class Out>
Verdict judge_sum(const std::vector<In>& x, Out got) {
  ExactSum sum;
  for (const In value : x) sum.add(value);
  Verdict verdict;
  sum.judge(verdict, 0, got);
  return verdict;
}

template <class In, class Out>
Verdict judge_scan(const std::vector<In>& x, const std::vector<Out>& y, bool inclusive) {
  ExactSum sum;
  Verdict verdict;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (inclusive) sum.add(x[i]);
    sum.judge(verdict, static_cast<Index>(i), y[i]);
    if (!inclusive) sum.add(x[i]);
  }
  return verdict;
}

// alpha·a(m, k)·b(n, k)ᴴ + beta·c in fp64, all row-major, with the magnitudes of its terms.
template <class W>
class ProductOf {
 public:
  ProductOf(Index m, Index n, Index k, const std::vector<W>& a, const std::vector<W>& b);
  // For doubles with like terms, where the BLAS's own sums can break the rule. Slow.
  void sum_exactly(const std::vector<W>& a, const std::vector<W>& b);
  void scale(W alpha, W beta, const std::vector<W>& c);

  template <class Out>
  void judge(Verdict& verdict, const Out* got) const {
    const double units = (16 + static_cast<double>(k_) / 8) * roundoff<Out>;
    for (std::size_t i = 0; i < exact_.size(); ++i) {
      const W value = value_of(got[i]);
      verdict.add(static_cast<Index>(i), std::abs(value - exact_[i]), magnitude_[i],
                  half_unit<Real<Out>>(std::abs(value)) + units * magnitude_[i]);
    }
  }

 private:
  Index k_;
  std::vector<W> exact_;
  std::vector<double> magnitude_;
};

using Product = ProductOf<double>;

}  // namespace kiln::support
