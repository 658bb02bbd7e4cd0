// CholeskyQR2: orthonormalises the columns of a tall matrix A, so that A = Q·R. One pass loses
// orthogonality as the square of A's condition, and a second wins it back (Fukaya, Nakatsukasa,
// Yanagisawa and Yamamoto, 2014).

#include <cstdio>
#include <kiln/kiln.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = Kokkos::View<double**>;

constexpr int rows = 20000;
constexpr int columns = 8;

// Powers of points in (0, 1), whose condition is about 10⁵.
KOKKOS_INLINE_FUNCTION double vandermonde(int i, int j) {
  double power = 1;
  for (int k = 0; k < j; ++k) power *= (i + 0.5) / rows;
  return power;
}

// q ← q·R⁻¹ and r ← R·r, where RᵀR = qᵀq. False if that is not positive definite.
bool orthonormalise(const Exec& exec, const Matrix& q, const Matrix& r) {
  const Matrix gram("gram", columns, columns);
  const Kokkos::View<int> info("info");
  kiln::syrk(exec, "U", "T", 1, q, 0, gram);
  kiln::cholesky(exec, gram, info, kiln::Triangle::upper);
  kiln::trsm(exec, "R", "U", "N", "N", 1, gram, q);
  kiln::trmm(exec, "L", "U", "N", "N", 1, gram, r);
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, info)() == 0;
}

template <class Entry>
double largest_difference(const Matrix& matrix, const Entry& expected) {
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, matrix);
  double largest = 0;
  for (int i = 0; i < found.extent_int(0); ++i) {
    for (int j = 0; j < columns; ++j) {
      const double difference = std::abs(found(i, j) - expected(i, j));
      if (!(difference <= largest)) largest = std::isnan(difference) ? HUGE_VAL : difference;
    }
  }
  return largest;
}

bool run(const Exec& exec) {
  const Matrix q("q", rows, columns), r("r", columns, columns),
      product("product", columns, columns);
  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy<>(exec, 0, rows), KOKKOS_LAMBDA(int i) {
        for (int j = 0; j < columns; ++j) q(i, j) = vandermonde(i, j);
        if (i < columns) r(i, i) = 1;
      });

  double loss = 0;
  for (int pass = 1; pass <= 2; ++pass) {
    if (!orthonormalise(exec, q, r)) return false;
    kiln::gemm(exec, "T", "N", 1, q, q, 0, product);
    loss = largest_difference(product, [](int i, int j) { return i == j ? 1 : 0; });
    std::printf("pass %d: Q'Q is within %.1e of the identity\n", pass, loss);
  }
  kiln::trmm(exec, "R", "U", "N", "N", 1, r, q);
  const double residual = largest_difference(q, vandermonde);
  std::printf("QR is within %.1e of A\n", residual);
  return loss < 1e-13 && residual < 1e-13;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(Exec{}) ? 0 : 1;
}
