#pragma once

#include <kiln/detail/dispatch.hpp>
#include <kiln/portable/gemv.hpp>

namespace kiln {

/// An NVFP4 matrix or vector, as two Views of std::uint8_t. `values` holds two e2m1 codes a byte,
/// the even index in the low nibble. `scales` holds one e4m3fn code for every sixteen values of a
/// row.
template <class Values, class Scales>
struct Nvfp4 {
  Values values;
  Scales scales;
};

template <class Values, class Scales>
Nvfp4(Values, Scales) -> Nvfp4<Values, Scales>;

namespace detail {

template <class T>
inline constexpr bool is_nvfp4 = false;
template <class... Parts>
inline constexpr bool is_nvfp4<Nvfp4<Parts...>> = true;

template <class Exec, class... V>
inline constexpr bool are_readable_bytes = ((std::is_same_v<Element<V>, std::uint8_t> &&
                                             is_readable<Exec, V>)&&...);

template <class Exec, class A, class X, class Y>
auto gemv_problem(const A& a, const X& x, const Y& y) {
  static_assert(is_instance<Exec>, "kiln::gemv: exec must be an execution space instance");
  static_assert(is_nvfp4<A> && is_nvfp4<X>,
                "kiln::gemv: a and x must be kiln::Nvfp4{values, scales}");
  constexpr int rank = rank_of<Y>;
  static_assert(rank == 1 || rank == 2, "kiln::gemv: y must be a View y(m) or y(batch, m)");
  static_assert(rank_of<decltype(a.values)> == rank + 1 && rank_of<decltype(a.scales)> == rank + 1,
                "kiln::gemv: the values and scales of a must be Views with one index more than y");
  static_assert(rank_of<decltype(x.values)> == rank && rank_of<decltype(x.scales)> == rank,
                "kiln::gemv: the values and scales of x must be Views of the rank of y");
  static_assert(are_readable_bytes<Exec, decltype(a.values), decltype(a.scales), decltype(x.values),
                                   decltype(x.scales)>,
                "kiln::gemv: the values and scales of a and x must hold std::uint8_t and be "
                "accessible from exec");
  static_assert(is_16_bit<Element<Y>> || std::is_same_v<Element<Y>, float>,
                "kiln::gemv: y must hold half, bfloat16 or float");
  static_assert(is_writable<Exec, Y>, "kiln::gemv: y must be non-const and accessible from exec");
  return GemvProblem<Element<Y>>{strided<3>(a.values), strided<3>(a.scales), strided<2>(x.values),
                                 strided<2>(x.scales), strided<2>(y)};
}

}  // namespace detail

/// y = a·x for each member of a batch, accumulated in float, asynchronously on `exec`. The extents
/// are a.values(batch, m, k/2), a.scales(batch, m, k/16), x.values(batch, k/2), x.scales(batch,
/// k/16) and y(batch, m), or all without the batch index. k is a multiple of 16.
template <class Exec, class A, class X, class Y>
void gemv(const Exec& exec, const A& a, const X& x, const Y& y, const Options& options = {}) {
  detail::dispatch<portable::Gemv>(exec, detail::gemv_problem<Exec>(a, x, y), options);
}

/// The kernel that `gemv` would run for these arguments.
template <class Exec, class A, class X, class Y>
Kernel gemv_kernel(const Exec& exec, const A& a, const X& x, const Y& y,
                   const Options& options = {}) {
  return detail::choose<portable::Gemv>(exec, detail::gemv_problem<Exec>(a, x, y), options);
}

}  // namespace kiln
