#pragma once

// Factor and solve.

#include <kiln/in_kernel/arguments.hpp>
#include <kiln/team/cholesky.hpp>
#include <kiln/team/triangular.hpp>

namespace kiln {
namespace detail {

// A lower triangle in scratch memory, row by row.
template <class T>
struct PackedTriangle {
  T* data;

  KOKKOS_INLINE_FUNCTION static constexpr std::size_t bytes(std::size_t n) {
    return n * (n + 1) / 2 * sizeof(T);
  }
  KOKKOS_INLINE_FUNCTION T& operator()(int i, int j) const { return data[i * (i + 1) / 2 + j]; }
};

// Calls `body(i, j)` over the lower triangle, along the lines of `like`.
template <class Sharers, class T, class Body>
KOKKOS_INLINE_FUNCTION void for_each_lower(const Sharers& sharers, const Strided<T, 2>& like,
                                           const Body& body) {
  for_each_entry(sharers, like, [&](int i, int j) {
    if (j <= i) body(i, j);
  });
}

// `scratch` is a copy, so the team's own stays where it was. The result is null if it lacks room.
template <class Sharers, class T, class Scratch>
KOKKOS_INLINE_FUNCTION auto staged(const Sharers& sharers, const Strided<T, 2>& a,
                                   Scratch scratch) {
  using Packed = PackedTriangle<std::remove_const_t<T>>;
  const Packed copy{static_cast<std::remove_const_t<T>*>(
      scratch.get_shmem_aligned(Packed::bytes(a.extent[0]), sizeof(double)))};
  sharers.wait();
  if (copy.data != nullptr) for_each_lower(sharers, a, [&](int i, int j) { copy(i, j) = a(i, j); });
  return copy;
}

struct ScratchQuery {
  /// What to ask of `Kokkos::PerTeam` for a matrix of order n.
  template <class T>
  KOKKOS_INLINE_FUNCTION static constexpr std::size_t scratch_bytes(std::size_t n) {
    return PackedTriangle<T>::bytes(n) + sizeof(double);
  }
};

template <bool Lanes>
struct TeamFactor : ScratchQuery {
  template <class Member, class A>
  KOKKOS_INLINE_FUNCTION static int invoke(const Member& member, const A& a,
                                           Triangle triangle = Triangle::lower) {
    const Teammates<Member, Lanes> team{member};
    team.wait();
    return factor_columns(team, lower_in_kernel<true>(a, triangle), a.extent_int(0));
  }

  template <class Member, class A>
  KOKKOS_INLINE_FUNCTION static int invoke(const Member& member, const A& a,
                                           const typename Member::scratch_memory_space& scratch,
                                           Triangle triangle = Triangle::lower) {
    const Teammates<Member, Lanes> team{member};
    const auto lower = lower_in_kernel<true>(a, triangle);
    const auto copy = staged(team, lower, scratch);
    if (copy.data == nullptr) return invoke(member, a, triangle);
    const int info = factor_columns(team, copy, a.extent_int(0));
    for_each_lower(team, lower, [&](int i, int j) { lower(i, j) = copy(i, j); });
    return info;
  }
};

template <bool Lanes>
struct TeamSolve : ScratchQuery {
  template <class Member, class L, class B>
  KOKKOS_INLINE_FUNCTION static void invoke(const Member& member, const L& l, const B& b,
                                            Triangle triangle = Triangle::lower) {
    const Teammates<Member, Lanes> team{member};
    team.wait();
    substitute_twice(team, factor_in_kernel(lower_in_kernel(l, triangle), triangle),
                     right_sides_in_kernel<L>(b));
  }

  template <class Member, class L, class B>
  KOKKOS_INLINE_FUNCTION static void invoke(const Member& member, const L& l, const B& b,
                                            const typename Member::scratch_memory_space& scratch,
                                            Triangle triangle = Triangle::lower) {
    const Teammates<Member, Lanes> team{member};
    const auto copy = staged(team, lower_in_kernel(l, triangle), scratch);
    if (copy.data == nullptr) return invoke(member, l, b, triangle);
    substitute_twice(team, factor_in_kernel(copy, triangle), right_sides_in_kernel<L>(b));
  }
};

}  // namespace detail

/// Factors a in place, and returns `info`.
struct SerialCholesky : detail::NoScratchQuery {
  template <class A>
  KOKKOS_INLINE_FUNCTION static int invoke(const A& a, Triangle triangle = Triangle::lower) {
    return detail::factor_columns(detail::OneThread{}, detail::lower_in_kernel<true>(a, triangle),
                                  a.extent_int(0));
  }
};

/// Overwrites b with the solution.
struct SerialCholeskySolve : detail::NoScratchQuery {
  template <class L, class B>
  KOKKOS_INLINE_FUNCTION static void invoke(const L& l, const B& b,
                                            Triangle triangle = Triangle::lower) {
    detail::substitute_twice(
        detail::OneThread{},
        detail::factor_in_kernel(detail::lower_in_kernel(l, triangle), triangle),
        detail::right_sides_in_kernel<L>(b));
  }
};

/// `invoke(member, a[, scratch][, triangle])` returns `info` to every thread.
using TeamCholesky = detail::TeamFactor<false>;
using TeamVectorCholesky = detail::TeamFactor<true>;

/// `invoke(member, l, b[, scratch][, triangle])`.
using TeamCholeskySolve = detail::TeamSolve<false>;
using TeamVectorCholeskySolve = detail::TeamSolve<true>;

}  // namespace kiln
