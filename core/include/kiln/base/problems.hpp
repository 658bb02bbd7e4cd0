#pragma once

// What one call computes, free of Kokkos. The portable path and every backend take these.

#include <kiln/base/strided.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

template <class In, class Out>
struct SumProblem {
  Strided<const In, 1> x;
  Out* result = nullptr;
};

enum class ScanKind { inclusive, exclusive };

template <class In, class Out, class Total = Out>
struct ScanProblem {
  ScanKind kind = ScanKind::inclusive;
  Strided<const In, 1> x;
  Strided<Out, 1> y;       ///< May be x itself.
  Total* total = nullptr;  ///< Optional.
};

/// lower: A = L·Lᵀ. upper: A = Uᵀ·U.
enum class Triangle { lower, upper };

/// What happens to the triangle of the output that does not hold the factor.
enum class OtherTriangle { keep, zero };

enum class Accuracy {
  full,  ///< That of LAPACK in the matrix's own type.
  fast,  ///< Lets a float factorisation round its products' operands to 11 bits.
};

template <class T>
struct CholeskyProblem {
  Strided<const T, 3> a;  ///< (batch, n, n)
  Strided<T, 3> l;        ///< May be a itself.
  Strided<int, 1> info;
  Triangle triangle = Triangle::lower;
  OtherTriangle other = OtherTriangle::keep;
  Accuracy accuracy = Accuracy::full;
};

/// c = alpha·a·b + beta·c. Pass `transposed(b)` for a transposed operand.
template <class In, class Out>
struct GemmProblem {
  Strided<const In, 2> a;  ///< (m, k)
  Strided<const In, 2> b;  ///< (k, n)
  Strided<Out, 2> c;       ///< (m, n)
  detail::Accumulator<Out> alpha = 1;
  detail::Accumulator<Out> beta = 0;
};

/// The number of NVFP4 values that share a scale, and the bytes that hold them.
inline constexpr int nvfp4_block = 16;
inline constexpr int nvfp4_block_bytes = nvfp4_block / 2;

template <class Out>
struct GemvProblem {
  Strided<const std::uint8_t, 3> a_values;  ///< (batch, m, k/2)
  Strided<const std::uint8_t, 3> a_scales;  ///< (batch, m, k/16)
  Strided<const std::uint8_t, 2> x_values;  ///< (batch, k/2)
  Strided<const std::uint8_t, 2> x_scales;  ///< (batch, k/16)
  Strided<Out, 2> y;                        ///< (batch, m)
};

namespace detail {

// Uᵀ is L, so kernels need to know the lower triangle only.
template <class T>
CholeskyProblem<T> lower_form(const CholeskyProblem<T>& p) {
  if (p.triangle == Triangle::lower) return p;
  return {transposed(p.a), transposed(p.l), p.info, Triangle::lower, p.other, p.accuracy};
}

// As in the BLAS, c is not read when beta is 0.
template <class Out, class Acc>
KILN_FUNCTION void store_scaled(Out& c, Acc product, Acc alpha, Acc beta) {
  c = convert<Out>(beta == 0 ? alpha * product : alpha * product + beta * convert<Acc>(c));
}

}  // namespace detail
}  // namespace kiln
