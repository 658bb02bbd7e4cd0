#pragma once

// trsm, trmm, syrk, herk and the inverse.

#include <kiln/detail/letters.hpp>
#include <kiln/in_kernel/arguments.hpp>
#include <kiln/team/sharing.hpp>
#include <kiln/team/triangular.hpp>

namespace kiln {
namespace detail {

// Each of these has `run(sharers, arguments...)`.

template <TriangularKind Kind>
struct TriangularInKernel {
  template <class Sharers, class Alpha, class A, class B>
  KOKKOS_INLINE_FUNCTION static void run(const Sharers& sharers, const char* side, const char* uplo,
                                         const char* trans, const char* diag, const Alpha& alpha,
                                         const A& a, const B& b) {
    const auto sides = right_sides_in_kernel<A>(b);
    const bool is_row = rank_of<B> == 1 && side_of(side) == Side::right;
    const auto p = form_of(TriangularProblem<Kind, Element<A>>{
        batch_of_one(lower_in_kernel(a, Triangle::lower)),
        batch_of_one(is_row ? transposed(sides) : sides), side_of(side), triangle_of(uplo),
        transposition_of(trans), diagonal_of(diag), convert<Element<A>>(alpha)});
    apply_triangle<Kind>(sharers, p, 0, 0, p.columns());
  }
};

template <class A, class C>
KOKKOS_INLINE_FUNCTION auto result_in_kernel(const C& c) {
  static_assert(rank_of<C> == 2 && !is_const_view<C> && std::is_same_v<Element<C>, Element<A>>,
                "kiln: in a kernel, the result must be a non-const View of rank 2 with the type of "
                "the input");
  return strided<2>(c);
}

template <Symmetry Kind>
struct RankKInKernel {
  template <class Sharers, class Alpha, class A, class Beta, class C>
  KOKKOS_INLINE_FUNCTION static void run(const Sharers& sharers, const char* uplo,
                                         const char* trans, const Alpha& alpha, const A& a,
                                         const Beta& beta, const C& c) {
    using T = Element<A>;
    const auto p =
        form_of(with_op(trans, SyrkProblem<T>{batch_of_one(lower_in_kernel(a, Triangle::lower)),
                                              batch_of_one(result_in_kernel<A>(c)),
                                              triangle_of(uplo),
                                              convert<T>(alpha),
                                              convert<T>(beta),
                                              {},
                                              Kind}));
    const Strided<const T, 2> operand = p.operand(0);
    const Strided<T, 2> result = p.result(0);
    for_each_entry(sharers, result, [&](int i, int j) { rank_k_entry(p, operand, result, i, j); });
  }
};

struct InverseInKernel {
  template <class Sharers, class L, class Inverse>
  KOKKOS_INLINE_FUNCTION static void run(const Sharers& sharers, const L& l, const Inverse& inverse,
                                         Triangle triangle = Triangle::lower) {
    const auto x = result_in_kernel<L>(inverse);
    invert_factor<Sharers, Element<L>>(sharers, lower_in_kernel(l, triangle),
                                       triangle == Triangle::lower ? x : transposed(x));
  }
};

template <class Operation>
struct SerialForm : NoScratchQuery {
  template <class... Arguments>
  KOKKOS_INLINE_FUNCTION static void invoke(const Arguments&... arguments) {
    Operation::run(OneThread{}, arguments...);
  }
};

template <class Operation, bool Lanes>
struct TeamForm : NoScratchQuery {
  template <class Member, class... Arguments>
  KOKKOS_INLINE_FUNCTION static void invoke(const Member& member, const Arguments&... arguments) {
    const Teammates<Member, Lanes> team{member};
    team.wait();
    Operation::run(team, arguments...);
  }
};

using TrsmInKernel = TriangularInKernel<TriangularKind::solve>;
using TrmmInKernel = TriangularInKernel<TriangularKind::multiply>;
using SyrkInKernel = RankKInKernel<Symmetry::symmetric>;
using HerkInKernel = RankKInKernel<Symmetry::hermitian>;

}  // namespace detail

/// `invoke([member, ]side, uplo, trans, diag, alpha, a, b)`.
using SerialTrsm = detail::SerialForm<detail::TrsmInKernel>;
using TeamTrsm = detail::TeamForm<detail::TrsmInKernel, false>;
using TeamVectorTrsm = detail::TeamForm<detail::TrsmInKernel, true>;

/// The same arguments.
using SerialTrmm = detail::SerialForm<detail::TrmmInKernel>;
using TeamTrmm = detail::TeamForm<detail::TrmmInKernel, false>;
using TeamVectorTrmm = detail::TeamForm<detail::TrmmInKernel, true>;

/// `invoke([member, ]uplo, trans, alpha, a, beta, c)`.
using SerialSyrk = detail::SerialForm<detail::SyrkInKernel>;
using TeamSyrk = detail::TeamForm<detail::SyrkInKernel, false>;
using TeamVectorSyrk = detail::TeamForm<detail::SyrkInKernel, true>;

/// The same arguments.
using SerialHerk = detail::SerialForm<detail::HerkInKernel>;
using TeamHerk = detail::TeamForm<detail::HerkInKernel, false>;
using TeamVectorHerk = detail::TeamForm<detail::HerkInKernel, true>;

/// `invoke([member, ]l, inverse[, triangle])`, where `inverse` may be l.
using SerialCholeskyInverse = detail::SerialForm<detail::InverseInKernel>;
using TeamCholeskyInverse = detail::TeamForm<detail::InverseInKernel, false>;
using TeamVectorCholeskyInverse = detail::TeamForm<detail::InverseInKernel, true>;

}  // namespace kiln
