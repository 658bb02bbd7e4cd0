#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/ops/cholesky/problem.hpp>

namespace kiln::detail {

template <bool Written = false, class A>
KOKKOS_INLINE_FUNCTION auto lower_in_kernel(const A& a, Triangle triangle) {
  static_assert(rank_of<A> == 2, "kiln: in a kernel, the matrix must be a View of rank 2");
  static_assert(is_real_or_complex<Element<A>>,
                "kiln: in a kernel, the matrix must hold float or double, real or complex");
  static_assert(!Written || !std::is_const_v<typename A::value_type>,
                "kiln: in a kernel, the matrix to factor must be non-const");
  return triangle == Triangle::lower ? strided<2>(a) : transposed(strided<2>(a));
}

template <class L, class B>
KOKKOS_INLINE_FUNCTION auto right_sides_in_kernel(const B& b) {
  static_assert(rank_of<B> == 1 || rank_of<B> == 2,
                "kiln: in a kernel, b must be a View of rank 1 or 2");
  static_assert(!is_const_view<B> && std::is_same_v<Element<B>, Element<L>>,
                "kiln: in a kernel, b must be non-const and hold the type of l");
  return right_sides<2, rank_of<B> == 1>(b);
}

// The L of a factor that is given as L or as Uᵀ.
template <class Lower>
KOKKOS_INLINE_FUNCTION auto factor_in_kernel(const Lower& lower, Triangle triangle) {
  return [=](int i, int j) { return conjugate(lower(i, j), triangle == Triangle::upper); };
}

// For a form that takes no scratch.
struct NoScratchQuery {
  template <class T>
  KOKKOS_INLINE_FUNCTION static constexpr std::size_t scratch_bytes(std::size_t /*n*/) {
    return 0;
  }
};

}  // namespace kiln::detail
