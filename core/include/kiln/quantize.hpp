#pragma once

#include <kiln/detail/dispatch.hpp>
#include <kiln/nvfp4.hpp>
#include <kiln/portable/global_scale.hpp>
#include <kiln/portable/quantize.hpp>

namespace kiln {
namespace detail {

template <class Exec, class V>
auto plain_tensor(const char* function, const char* name, const V& view) {
  static_assert(is_instance<Exec>,
                "kiln::quantize, dequantize, find_global_scale: exec must be an execution space "
                "instance");
  static_assert(rank_of<V> >= 1 && rank_of<V> <= 3,
                "kiln::quantize, dequantize, find_global_scale: the plain tensor must be a View of "
                "rank 1, 2 or 3");
  static_assert((is_16_bit<Element<V>> || is_real<Element<V>>)&&is_readable<Exec, V>,
                "kiln::quantize, dequantize, find_global_scale: the plain tensor must hold half, "
                "bfloat16, float or double and be accessible from exec");
  require_allocated(Checker(function), name, view);
  return strided<3>(view);
}

template <class Q, class V>
constexpr void check_quantized_form() {
  static_assert(is_nvfp4<Q>, "kiln::quantize, dequantize: q must be kiln::Nvfp4{values, scales}");
  static_assert(rank_of<decltype(Q::values)> == rank_of<V>,
                "kiln::quantize, dequantize: q.values must have the rank of the plain tensor");
}

}  // namespace detail

/// Writes the global scale that lets `quantize` use the whole range of block scales: the largest
/// finite |x| over 2688, or 1 if that is 0. `scale` is a View of float whose extents say what
/// shares a scale, as in `Nvfp4::global_scale`. Asynchronous on `exec`.
template <class Exec, class X, class Scale>
void find_global_scale(const Exec& exec, const X& x, const Scale& scale,
                       const Options& options = {}) {
  static_assert(detail::rank_of<Scale> >= 0 && detail::rank_of<Scale> <= 2,
                "kiln::find_global_scale: scale must be a View of rank 0, 1 or 2");
  static_assert(std::is_same_v<detail::Element<Scale>, float> && detail::is_writable<Exec, Scale>,
                "kiln::find_global_scale: scale must hold float, be non-const and be accessible "
                "from exec");
  const GlobalScaleProblem<detail::Element<X>> problem{
      detail::plain_tensor<Exec>("kiln::find_global_scale", "x", x),
      detail::scale_array<detail::rank_of<X>>(scale)};
  detail::run_portable<portable::FindGlobalScale>(exec, problem, options);
}

/// Writes q.values and q.scales for x(k), x(m, k) or x(batch, m, k), under q's global scale and in
/// q's layout, asynchronously on `exec`. k is a multiple of 16.
template <class Exec, class X, class Q>
void quantize(const Exec& exec, const X& x, const Q& q, const Options& options = {}) {
  detail::check_quantized_form<Q, X>();
  static_assert(detail::is_writable<Exec, decltype(q.values)> &&
                    detail::is_writable<Exec, decltype(q.scales)>,
                "kiln::quantize: q.values and q.scales must be non-const and accessible from exec");
  const QuantizeProblem<detail::Element<X>> problem{
      detail::plain_tensor<Exec>("kiln::quantize", "x", x),
      detail::nvfp4_array<std::uint8_t, Exec>(detail::Checker("kiln::quantize"), detail::names_of_q,
                                              q)};
  detail::run_portable<portable::Quantize>(exec, problem, options);
}

/// Writes the elements of q to y(k), y(m, k) or y(batch, m, k), asynchronously on `exec`.
template <class Exec, class Q, class Y>
void dequantize(const Exec& exec, const Q& q, const Y& y, const Options& options = {}) {
  detail::check_quantized_form<Q, Y>();
  static_assert(detail::is_writable<Exec, Y>,
                "kiln::dequantize: y must be non-const and accessible from exec");
  const DequantizeProblem<detail::Element<Y>> problem{
      detail::nvfp4_array<const std::uint8_t, Exec>(detail::Checker("kiln::dequantize"),
                                                    detail::names_of_q, q),
      detail::plain_tensor<Exec>("kiln::dequantize", "y", y)};
  detail::run_portable<portable::Dequantize>(exec, problem, options);
}

}  // namespace kiln
