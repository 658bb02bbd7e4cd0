#pragma once

// From the arguments of trsm and trmm to their problem.

#include <kiln/detail/letters.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/mixed_batch.hpp>

namespace kiln::detail {

// On the right, a vector is a row.
template <int Rank, bool Vector, class B>
KOKKOS_INLINE_FUNCTION auto beside(Side side, const B& b) {
  const auto all = right_sides<Rank, Vector>(b);
  return Vector && side == Side::right ? transposed(all) : all;
}

template <TriangularKind Kind, class Exec, class Alpha, class A, class B, class Batch>
auto triangular_problem(const char* side, const char* uplo, const char* trans, const char* diag,
                        const Alpha& alpha, const A& a, const B& b, const Batch& batch) {
  constexpr int vector_rank = rank_of<A> == 3 ? 2 : 1;
  static_assert(is_instance<Exec>, "kiln::trsm or trmm: exec must be an execution space instance");
  static_assert(
      is_mixed_batch<Batch> ? rank_of<A> == 1 : rank_of<A> == 2 || rank_of<A> == 3,
      "kiln::trsm or trmm: a must be a View a(n, n) or a(batch, n, n), or a(entries) with "
      "a MixedBatch");
  static_assert(
      rank_of<B> >= vector_rank && rank_of<B> <= (is_mixed_batch<Batch> ? 2 : 3),
      "kiln::trsm or trmm: b must be a View of a vector or a matrix, after the batch index "
      "if a has one");
  static_assert(is_real_or_complex<Element<A>>,
                "kiln::trsm or trmm: a must hold float or double, real or complex");
  static_assert(std::is_same_v<Element<B>, Element<A>>,
                "kiln::trsm or trmm: b must hold the type of a");
  static_assert(is_readable<Exec, A> && is_readable<Exec, Batch>,
                "kiln::trsm or trmm: a and any MixedBatch must be accessible from exec");
  static_assert(is_writable<Exec, B>,
                "kiln::trsm or trmm: b must be non-const and accessible from exec");
  const Checker c(ops::Triangular<Kind>::name);
  require_letter(c, "side", side, side_letters);
  require_letter(c, "uplo", uplo, triangle_letters);
  require_letter(c, "trans", trans, transposition_letters);
  require_letter(c, "diag", diag, diagonal_letters);
  require_allocated(c, "a", a);
  require_allocated(c, "b", b);
  const auto sides = beside<3, rank_of<B> == vector_rank>(side_of(side), b);
  return TriangularProblem<Kind, Element<A>>{for_batch(a, sides.extent[0]),
                                             sides,
                                             side_of(side),
                                             triangle_of(uplo),
                                             transposition_of(trans),
                                             diagonal_of(diag),
                                             convert<Element<A>>(alpha),
                                             batch.orders()};
}

}  // namespace kiln::detail
