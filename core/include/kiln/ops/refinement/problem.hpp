#pragma once

// The steps of iterative refinement that lie between its float factorisation and its float solves
// (J. Langou and others, SC 2006; LAPACK's dsposv).

#include <kiln/ops/cholesky/problem.hpp>

namespace kiln::detail {

/// A·x = b, where the lower triangle of `a` holds A's.
struct LinearSystems {
  Strided<const double, 3> a;  ///< (batch, n, n)
  Strided<const double, 3> b;  ///< (batch, n, columns)
  Strided<double, 3> x;
  Strided<int, 1> info;

  KILN_FUNCTION Index batch() const { return a.extent[0]; }
  KILN_FUNCTION Index order() const { return a.extent[1]; }
  KILN_FUNCTION Index columns() const { return b.extent[2]; }
};

// A sum, and that of its terms' magnitudes.
struct alignas(16) BoundedSum {
  double value, bound;
};

// Of r = b − A·x and s = |A|·|x| + |b|. Each is 1 where it would not be finite.
struct BackwardErrors {
  double normwise;       // max |rᵢ| / max sᵢ
  double componentwise;  // max |rᵢ| / sᵢ
};

// A's triangle is read in square tiles of this order.
inline constexpr int residual_tile = 32;

// What refinement keeps in scratch memory. A "vector" is one column of one system.
struct RefinementMemory {
  Strided<float, 3> factor;       // It lies as `a` does, in aligned lines.
  Strided<float, 3> corrections;  // (batch, n, columns): r / scale, and then A⁻¹ times that.
  Strided<BoundedSum, 3> parts;   // (vectors, tiles + 1, n): each tile's share of A·x.
  Strided<BoundedSum, 2> residuals;
  Strided<BackwardErrors, 1> errors;
  Strided<double, 1> scales;
  std::size_t bytes = 0;

  RefinementMemory() = default;

  RefinementMemory(const LinearSystems& p, std::uintptr_t base) {
    const Index n = p.order();
    const Index vectors = p.batch() * p.columns();
    const auto take = [&](auto& array, auto... extents) {
      using T = std::remove_pointer_t<decltype(array.data)>;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a query has no memory to point into.
      array = row_major(reinterpret_cast<T*>(base + bytes), extents...);
      bytes += ceil_div(array.size() * Index{sizeof(T)}, 256) * 256;
    };
    take(factor, p.batch(), n, n > 256 ? ceil_div(n, 32) * 32 : n);
    factor.extent[2] = n;
    if (!lies_by_rows(p.a)) factor = transposed(factor);
    take(corrections, p.batch(), p.columns(), n);
    corrections = transposed(corrections);
    take(parts, vectors, ceil_div(n, residual_tile) + 1, n);
    take(residuals, vectors, n);
    take(errors, vectors);
    take(scales, vectors);
  }
};

enum class RefinementStep {
  start,    // factor ← A, x ← 0, and corrections ← b
  correct,  // x ← x + corrections, corrections ← b − A·x, and the largest errors
  restart,  // x ← b, for a solve in double
};

struct RefinementProblem {
  RefinementStep step;
  LinearSystems systems;
  RefinementMemory memory{};
  BackwardErrors* largest = nullptr;
};

inline void check_systems(const LinearSystems& p) {
  const Checker c("kiln::refined_solve");
  check_matrices(c, "a", p.a, {});
  c.require(p.b.extent[0] == p.batch() && p.b.extent[1] == p.order(), "(batch, n, n) is ",
            extents(p.a), " for a but (batch, n, columns) is ", extents(p.b), " for b");
  c.require(std::equal(p.b.extent, p.b.extent + 3, p.x.extent), "(batch, n, columns) is ",
            extents(p.b), " for b but ", extents(p.x), " for x");
  c.require(p.info.size() == p.batch(), "a holds ", p.batch(), " matrices but info has ",
            p.info.size(), " entries");
  c.input("b", p.b);
  c.output("x", p.x);
  c.output("info", p.info);
  c.apart("x", p.x, "a", p.a);
  c.apart("x", p.x, "b", p.b);
  c.apart("info", p.info, "a", p.a);
  c.apart("info", p.info, "b", p.b);
  c.apart("info", p.info, "x", p.x);
}

}  // namespace kiln::detail

namespace kiln::ops {

struct Refinement {
  static constexpr const char* portable_name = "kiln::portable::refinement";
  using Problems = List<detail::RefinementProblem>;

  // `refined_solve` has called `check_systems`, before it allocated anything.
  static void check(const detail::RefinementProblem& /*p*/) {}
};

}  // namespace kiln::ops
