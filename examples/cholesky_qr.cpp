// CholeskyQR2: orthonormalises the columns of a tall matrix A, real or complex, so that A = Q·R.
// One pass loses orthogonality as the square of A's condition, and a second wins it back (Fukaya,
// Nakatsukasa, Yanagisawa and Yamamoto, 2014).

#include <cstdio>
#include <kiln/kiln.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using Complex = Kokkos::complex<double>;

constexpr int rows = 20000;
constexpr int columns = 8;

// Powers of points on the segment from 0 to `end`, whose condition is about 10⁵.
template <class T>
KOKKOS_INLINE_FUNCTION T vandermonde(T end, int i, int j) {
  T power = 1;
  for (int k = 0; k < j; ++k) power *= end * ((i + 0.5) / rows);
  return power;
}

// q ← q·R⁻¹ and r ← R·r, where RᴴR = qᴴq. False if that is not positive definite.
template <class Matrix>
bool orthonormalise(const Exec& exec, const Matrix& q, const Matrix& r) {
  const Matrix gram("gram", columns, columns);
  const Kokkos::View<int> info("info");
  kiln::herk(exec, "U", "C", 1, q, 0, gram);
  kiln::cholesky(exec, gram, info, kiln::Triangle::upper);
  kiln::trsm(exec, "R", "U", "N", "N", 1, gram, q);
  kiln::trmm(exec, "L", "U", "N", "N", 1, gram, r);
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, info)() == 0;
}

template <class Matrix, class Entry>
double largest_difference(const Matrix& matrix, const Entry& expected) {
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, matrix);
  double largest = 0;
  for (int i = 0; i < found.extent_int(0); ++i) {
    for (int j = 0; j < columns; ++j) {
      const double difference = Kokkos::abs(Complex(found(i, j) - expected(i, j)));
      if (!(difference <= largest)) largest = std::isnan(difference) ? HUGE_VAL : difference;
    }
  }
  return largest;
}

template <class T>
bool run(const Exec& exec, const char* kind, T end) {
  const Kokkos::View<T**> q("q", rows, columns), r("r", columns, columns),
      product("product", columns, columns);
  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy<>(exec, 0, rows), KOKKOS_LAMBDA(int i) {
        for (int j = 0; j < columns; ++j) q(i, j) = vandermonde(end, i, j);
        if (i < columns) r(i, i) = 1;
      });

  double loss = 0;
  for (int pass = 1; pass <= 2; ++pass) {
    if (!orthonormalise(exec, q, r)) return false;
    kiln::gemm(exec, "C", "N", 1, q, q, 0, product);
    loss = largest_difference(product, [](int i, int j) { return i == j ? 1.0 : 0.0; });
    std::printf("%s, pass %d: Q'Q is within %.1e of the identity\n", kind, pass, loss);
  }
  kiln::trmm(exec, "R", "U", "N", "N", 1, r, q);
  const double residual =
      largest_difference(q, [=](int i, int j) { return vandermonde(end, i, j); });
  std::printf("%s: QR is within %.1e of A\n", kind, residual);
  return loss < 1e-13 && residual < 1e-13;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(Exec{}, "real", 1.0) && run(Exec{}, "complex", Complex(0.6, 0.8)) ? 0 : 1;
}
