#pragma once

#include <kiln/base/summation.hpp>
#include <kiln/ops/gemm/problem.hpp>
#include <kiln/ops/triangular/problem.hpp>

namespace kiln {

enum class Symmetry {
  symmetric,
  /// herk: aᴴ takes the place of aᵀ. The imaginary parts of alpha, beta and c's diagonal count as
  /// 0.
  hermitian,
};

/// c = alpha·a·aᵀ + beta·c, in one triangle of c. Pass `transposed(a)` for aᵀ·a.
template <class T>
struct SyrkProblem {
  Strided<const T, 3> a;  ///< (batch, n, k), or (1, rows, k) if `mixed`
  Strided<T, 3> c;        ///< (batch, n, n), or (1, 1, entries)
  Triangle triangle = Triangle::lower;
  T alpha = 1;
  T beta = 0;
  MixedOrders mixed{};
  Symmetry symmetry = Symmetry::symmetric;
};

namespace detail {

inline const char* name_of(Symmetry symmetry) {
  return symmetry == Symmetry::hermitian ? "kiln::herk" : "kiln::syrk";
}

// What kernels are given: the same for the lower triangle. With no depth, alpha is 0.
template <class T>
struct RankKForm {
  Strided<const T, 3> a;
  Strided<T, 3> c;
  T alpha, beta;
  MixedOrders mixed;
  // LAPACK's lauum: a is laid out as c is, only its upper triangle counts, and both triangles of c
  // are written.
  bool triangular = false;
  Conjugated conjugated{};  // For herk, one of the two factors of each term.
  // Split-K: each matrix of a gives this many of c, each from `part_depth` of its columns.
  Index parts = 1, part_depth = 0;

  KILN_FUNCTION Index batch() const { return mixed ? mixed.count : c.extent[0]; }
  KILN_FUNCTION Index order() const { return mixed ? mixed.largest : c.extent[1]; }
  KILN_FUNCTION Index order_of(Index at) const { return mixed ? mixed.members[at].order : order(); }
  KILN_FUNCTION Index depth() const {
    return triangular ? order() : parts > 1 ? part_depth : a.extent[2];
  }
  KILN_FUNCTION bool is_hermitian() const { return conjugated.a != conjugated.b; }
  bool is_empty() const { return batch() == 0 || order() == 0; }

  KILN_FUNCTION Strided<const T, 2> operand(Index at) const {
    if (parts > 1) return block(slice(a, at / parts), 0, at % parts * part_depth, order(), depth());
    return triangular ? mixed.matrix(a, at) : mixed.right_sides(a, at);
  }
  KILN_FUNCTION Strided<T, 2> result(Index at) const { return mixed.matrix(c, at); }

  // The same two for a kernel that wants a triangular operand lower. Their strides may be negative.
  KILN_FUNCTION Strided<const T, 2> lower_operand(Index at) const {
    return triangular ? reversed(operand(at)) : operand(at);
  }
  KILN_FUNCTION Strided<T, 2> lower_result(Index at) const {
    return triangular ? reversed(result(at)) : result(at);
  }

  // The parts, each at least `least_depth` deep, that make about `wanted` matrices of the batch.
  Index parts_for(Index wanted, Index least_depth) const {
    if (mixed || triangular || is_empty()) return 1;
    const Index most = smaller(wanted / batch(), depth() / least_depth);
    return most < 2 ? 1 : ceil_div(depth(), depth_of_parts(most));
  }

  // The products of that many parts, which go to `memory` to be added up.
  RankKForm split(Index count, T* memory) const {
    return {a,
            row_major(memory, batch() * count, order(), order()),
            1,
            0,
            mixed,
            false,
            conjugated,
            count,
            depth_of_parts(count)};
  }
  // Finishes an entry of the lower triangle from that memory.
  KILN_FUNCTION void add_parts(const T* memory, Index count, Index matrix, Index i, Index j) const {
    const T* const first = memory + (matrix * count * order() + i) * order() + j;
    const auto part = [&](int at) { return first[at * order() * order()]; };
    store_scaled(c(matrix, i, j), blocked_sum<T>(static_cast<int>(count), part), alpha, beta);
  }
  std::size_t split_bytes(Index count) const {
    return count == 1 ? 0 : batch() * count * order() * order() * sizeof(T);
  }

 private:
  Index depth_of_parts(Index count) const { return ceil_div(ceil_div(depth(), count), 32) * 32; }
};

template <class T>
KILN_FUNCTION RankKForm<T> form_of(const SyrkProblem<T>& p) {
  RankKForm<T> form{p.a, p.triangle == Triangle::lower ? p.c : transposed(p.c), p.alpha, p.beta,
                    p.mixed};
  if (p.symmetry == Symmetry::hermitian) {
    form.conjugated = {p.triangle == Triangle::upper, p.triangle == Triangle::lower};
    form.alpha = real_part(p.alpha);
    form.beta = real_part(p.beta);
  }
  if (ieee::is_zero(form.alpha)) form.a.extent[2] = 0;
  if (form.a.extent[2] == 0) form.alpha = 0;  // Even an infinite one adds nothing.
  return form;
}

}  // namespace detail

namespace ops {

struct Syrk {
  static constexpr const char* portable_name = "kiln::portable::syrk";
  using Problems = Each<SyrkProblem, Reals>;
  using ComplexProblems = Each<SyrkProblem, Complexes>;

  template <class T>
  static void check(const SyrkProblem<T>& p) {
    const detail::Checker c(detail::name_of(p.symmetry));
    detail::check_matrices(c, "c", p.c, p.mixed);
    c.require(p.a.extent[0] == p.c.extent[0], "a holds ", p.a.extent[0], " matrices but c holds ",
              p.c.extent[0]);
    const Index rows = p.mixed ? p.mixed.rows : p.c.extent[1];
    c.require(p.a.extent[1] == rows, "c has ", rows, " rows but op(a) has ", p.a.extent[1]);
    c.input("a", p.a);
    c.output("c", p.c);
    c.apart("c", p.c, "op(a)", p.a);
  }
};

}  // namespace ops
}  // namespace kiln
