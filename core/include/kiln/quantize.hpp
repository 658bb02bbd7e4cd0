#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/nvfp4.hpp>
#include <kiln/ops/quantize/global_scale.hpp>
#include <kiln/ops/quantize/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class V>
auto unquantized_tensor(const char* function, const char* name, const V& view) {
  static_assert(is_instance<Exec>,
                "kiln::quantize, dequantize, find_global_scale: exec must be an execution space "
                "instance");
  static_assert(
      rank_of<V> >= 1 && rank_of<V> <= 3,
      "kiln::quantize, dequantize, find_global_scale: the unquantised tensor must be a View of "
      "rank 1, 2 or 3");
  static_assert(
      (is_16_bit<Element<V>> || is_real<Element<V>>)&&is_readable<Exec, V>,
      "kiln::quantize, dequantize, find_global_scale: the unquantised tensor must hold half, "
      "bfloat16, float or double and be accessible from exec");
  require_allocated(Checker(function), name, view);
  return strided<3>(view);
}

template <class Q, class V>
constexpr void check_quantized_form() {
  static_assert(is_nvfp4<Q>, "kiln::quantize, dequantize: q must be kiln::Nvfp4{values, scales}");
  static_assert(
      rank_of<decltype(Q::values)> == rank_of<V>,
      "kiln::quantize, dequantize: q.values must have the rank of the unquantised tensor");
}

template <class Exec, class X, class Scale>
auto global_scale_problem(const X& x, const Scale& scale) {
  static_assert(rank_of<Scale> >= 0 && rank_of<Scale> <= 2,
                "kiln::find_global_scale: scale must be a View of rank 0, 1 or 2");
  static_assert(std::is_same_v<Element<Scale>, float> && is_writable<Exec, Scale>,
                "kiln::find_global_scale: scale must hold float, be non-const and be accessible "
                "from exec");
  return GlobalScaleProblem<Element<X>>{unquantized_tensor<Exec>("kiln::find_global_scale", "x", x),
                                        scale_array<rank_of<X>>(scale)};
}

template <class Exec, class X, class Q>
auto quantize_problem(const X& x, const Q& q) {
  check_quantized_form<Q, X>();
  static_assert(is_writable<Exec, decltype(q.values)> && is_writable<Exec, decltype(q.scales)>,
                "kiln::quantize: q.values and q.scales must be non-const and accessible from exec");
  return QuantizeProblem<Element<X>>{
      unquantized_tensor<Exec>("kiln::quantize", "x", x),
      nvfp4_array<std::uint8_t, Exec>(Checker("kiln::quantize"), names_of_q, q)};
}

template <class Exec, class Q, class Y>
auto dequantize_problem(const Q& q, const Y& y) {
  check_quantized_form<Q, Y>();
  static_assert(is_writable<Exec, Y>,
                "kiln::dequantize: y must be non-const and accessible from exec");
  return DequantizeProblem<Element<Y>>{
      nvfp4_array<const std::uint8_t, Exec>(Checker("kiln::dequantize"), names_of_q, q),
      unquantized_tensor<Exec>("kiln::dequantize", "y", y)};
}

}  // namespace detail

// Each has a query for its kernel and one for its scratch memory, with the same arguments.

/// Writes the global scale that lets `quantize` use the whole range of block scales: the largest
/// finite |x| over 2688, or 1 if that is 0. `scale` is a View of float whose extents say what
/// shares a scale, as in `Nvfp4::global_scale`. Asynchronous on `exec`.
template <class Exec, class X, class Scale>
void find_global_scale(const Exec& exec, const X& x, const Scale& scale,
                       const Options& options = {}) {
  dispatch::dispatcher<ops::FindGlobalScale, Exec>().run(
      exec, detail::global_scale_problem<Exec>(x, scale), options);
}

template <class Exec, class X, class Scale>
Kernel find_global_scale_kernel(const Exec& exec, const X& x, const Scale& scale,
                                const Options& options = {}) {
  return dispatch::dispatcher<ops::FindGlobalScale, Exec>()
      .query(exec, detail::global_scale_problem<Exec>(x, scale), options)
      .kernel;
}

template <class Exec, class X, class Scale>
std::size_t find_global_scale_workspace_bytes(const Exec& exec, const X& x, const Scale& scale,
                                              const Options& options = {}) {
  return dispatch::dispatcher<ops::FindGlobalScale, Exec>()
      .query(exec, detail::global_scale_problem<Exec>(x, scale), options)
      .workspace_bytes;
}

/// Writes q.values and q.scales for x(k), x(m, k) or x(batch, m, k), under q's global scale and in
/// q's layout, asynchronously on `exec`. k is a multiple of 16.
template <class Exec, class X, class Q>
void quantize(const Exec& exec, const X& x, const Q& q, const Options& options = {}) {
  dispatch::dispatcher<ops::Quantize, Exec>().run(exec, detail::quantize_problem<Exec>(x, q),
                                                  options);
}

template <class Exec, class X, class Q>
Kernel quantize_kernel(const Exec& exec, const X& x, const Q& q, const Options& options = {}) {
  return dispatch::dispatcher<ops::Quantize, Exec>()
      .query(exec, detail::quantize_problem<Exec>(x, q), options)
      .kernel;
}

template <class Exec, class X, class Q>
std::size_t quantize_workspace_bytes(const Exec& exec, const X& x, const Q& q,
                                     const Options& options = {}) {
  return dispatch::dispatcher<ops::Quantize, Exec>()
      .query(exec, detail::quantize_problem<Exec>(x, q), options)
      .workspace_bytes;
}

/// Writes the elements of q to y(k), y(m, k) or y(batch, m, k), asynchronously on `exec`.
template <class Exec, class Q, class Y>
void dequantize(const Exec& exec, const Q& q, const Y& y, const Options& options = {}) {
  dispatch::dispatcher<ops::Dequantize, Exec>().run(exec, detail::dequantize_problem<Exec>(q, y),
                                                    options);
}

template <class Exec, class Q, class Y>
Kernel dequantize_kernel(const Exec& exec, const Q& q, const Y& y, const Options& options = {}) {
  return dispatch::dispatcher<ops::Dequantize, Exec>()
      .query(exec, detail::dequantize_problem<Exec>(q, y), options)
      .kernel;
}

template <class Exec, class Q, class Y>
std::size_t dequantize_workspace_bytes(const Exec& exec, const Q& q, const Y& y,
                                       const Options& options = {}) {
  return dispatch::dispatcher<ops::Dequantize, Exec>()
      .query(exec, detail::dequantize_problem<Exec>(q, y), options)
      .workspace_bytes;
}

}  // namespace kiln
