#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/nvfp4.hpp>
#include <kiln/ops/nvfp4_gemm/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class A, class X, class Y>
auto gemv_problem(const A& a, const X& x, const Y& y) {
  static_assert(is_instance<Exec>, "kiln::gemv: exec must be an execution space instance");
  static_assert(is_nvfp4<A>, "kiln::gemv: a must be kiln::Nvfp4{values, scales}");
  constexpr int rank = rank_of<Y>;
  constexpr int a_rank = rank_of<decltype(a.values)>;
  static_assert(rank == 1 || rank == 2, "kiln::gemv: y must be a View y(m) or y(batch, m)");
  static_assert(
      a_rank == 2 || a_rank == rank + 1,
      "kiln::gemv: a.values must be a View (m, k/2), or (batch, m, k/2) with y(batch, m)");
  static_assert(is_gemv_number<Element<Y>>, "kiln::gemv: y must hold half, bfloat16 or float");
  static_assert(is_writable<Exec, Y>, "kiln::gemv: y must be non-const and accessible from exec");

  const Checker c("kiln::gemv");
  require_allocated(c, "x", x);
  require_allocated(c, "y", y);
  const auto out = strided<2>(y);
  auto matrix = nvfp4_array<const std::uint8_t, Exec>(c, names_of_a, a);
  if (a_rank == 2) matrix.values.extent[0] = matrix.scales.extent[0] = out.extent[0];
  if constexpr (is_nvfp4<X>) {
    static_assert(rank_of<decltype(x.values)> == rank,
                  "kiln::gemv: x.values must be a View of the rank of y");
    const auto vectors = nvfp4_array<const std::uint8_t, Exec>(c, names_of_x, x);
    return GemvProblem<Element<Y>>{
        matrix.values, matrix.scales,  slice(vectors.values, 0), slice(vectors.scales, 0),
        out,           matrix.scaling, vectors.scaling};
  } else {
    static_assert(rank_of<X> == rank,
                  "kiln::gemv: x must be kiln::Nvfp4{values, scales}, or a View of the rank of y");
    static_assert(is_gemv_number<Element<X>> && is_readable<Exec, X>,
                  "kiln::gemv: a View x must hold half, bfloat16 or float and be accessible from "
                  "exec");
    return WeightGemvProblem<Element<X>, Element<Y>>{matrix, strided<2>(x), out};
  }
}

// Calls `use` with the problem, or with its GEMM if several vectors meet one matrix. Vectors of
// floats have none.
template <class Problem, class Use>
auto route_gemv(const Problem& p, const Use& use) {
  if constexpr (!std::is_same_v<decltype(vector_of(p)), Strided<const float, 2>>) {
    if (shares_matrix(matrix_of(p))) {
      ops::Gemv::check(p);  // For its messages, which name gemv's arguments.
      return use(as_gemm(p));
    }
  }
  return use(p);
}

template <class Exec, class A, class X, class Y>
dispatch::Answer query_gemv(const Exec& exec, const A& a, const X& x, const Y& y,
                            const Options& options) {
  return route_gemv(gemv_problem<Exec>(a, x, y),
                    [&](const auto& p) { return dispatch::query(exec, p, options); });
}

}  // namespace detail

/// y = a·x for each member of a batch, accumulated in float, asynchronously on `exec`. The extents
/// are a.values(batch, m, k/2), a.scales(batch, m, k/16), x.values(batch, k/2), x.scales(batch,
/// k/16) and y(batch, m), or all without the batch index. k is a multiple of 16. An `a` without the
/// batch index serves the whole batch. x may be an unquantised View x(batch, k).
template <class Exec, class A, class X, class Y>
void gemv(const Exec& exec, const A& a, const X& x, const Y& y, const Options& options = {}) {
  detail::route_gemv(detail::gemv_problem<Exec>(a, x, y),
                     [&](const auto& p) { dispatch::run(exec, p, options); });
}

/// The kernel that `gemv` would run for these arguments.
template <class Exec, class A, class X, class Y>
Kernel gemv_kernel(const Exec& exec, const A& a, const X& x, const Y& y,
                   const Options& options = {}) {
  return detail::query_gemv(exec, a, x, y, options).kernel;
}

/// The scratch memory that `gemv` would take for these arguments.
template <class Exec, class A, class X, class Y>
std::size_t gemv_workspace_bytes(const Exec& exec, const A& a, const X& x, const Y& y,
                                 const Options& options = {}) {
  return detail::query_gemv(exec, a, x, y, options).workspace_bytes;
}

}  // namespace kiln
