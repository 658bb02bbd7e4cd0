#pragma once

#include <kiln/base/nvfp4_checks.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

/// y = a·x for each member of a batch. A matrix with a batch stride of 0 serves the whole batch.
/// The vectors are scaled as one matrix with a row for each member.
template <class Out>
struct GemvProblem {
  Strided<const std::uint8_t, 3> a_values;  ///< (batch, m, k/2)
  Strided<const std::uint8_t, 3> a_scales;  ///< (batch, m, k/16), or tiled as in Nvfp4Array
  Strided<const std::uint8_t, 2> x_values;  ///< (batch, k/2)
  Strided<const std::uint8_t, 2> x_scales;  ///< (batch, k/16), or tiled
  Strided<Out, 2> y;                        ///< (batch, m)
  Nvfp4Scaling a_scaling{};
  Nvfp4Scaling x_scaling{};
};

/// The same with a vector that is not quantised.
template <class In, class Out>
struct WeightGemvProblem {
  Nvfp4Array<const std::uint8_t> a;
  Strided<const In, 2> x;  ///< (batch, k)
  Strided<Out, 2> y;       ///< (batch, m)
};

namespace detail {

using Quantized = Nvfp4Array<const std::uint8_t>;

// The operands of either GEMV, in one form.
template <class Out>
Nvfp4Array<const std::uint8_t> matrix_of(const GemvProblem<Out>& p) {
  return {p.a_values, p.a_scales, p.a_scaling};
}
template <class Out>
Nvfp4Array<const std::uint8_t> vector_of(const GemvProblem<Out>& p) {
  return {batch_of_one(p.x_values), batch_of_one(p.x_scales), p.x_scaling};
}
template <class In, class Out>
Nvfp4Array<const std::uint8_t> matrix_of(const WeightGemvProblem<In, Out>& p) {
  return p.a;
}
template <class In, class Out>
Strided<const In, 2> vector_of(const WeightGemvProblem<In, Out>& p) {
  return p.x;
}

// A row's sum of products, times the operands' global scales.
template <class Vector>
KILN_FUNCTION double globally_scaled(double sum, const Nvfp4Array<const std::uint8_t>& a,
                                     [[maybe_unused]] const Vector& x, Index member, Index row) {
  if constexpr (std::is_same_v<Vector, Nvfp4Array<const std::uint8_t>>)
    sum = x.scaling.global.apply(sum, 0, member);
  return a.scaling.global.apply(sum, member, row);
}

template <class Out>
void check_matrix_and_y(const Checker& c, const Nvfp4Array<const std::uint8_t>& a,
                        const Strided<Out, 2>& y) {
  check_parts(c, names_of_a, a);
  expect_extents(c, "y", y, "a.values", a.values, a.batch(), a.rows());
  c.output("y", y);
  check_apart(c, "y", y, names_of_a, a);
}

}  // namespace detail

namespace ops {

template <class Out>
using GemvsInto = List<GemvProblem<Out>, WeightGemvProblem<half, Out>,
                       WeightGemvProblem<bfloat16, Out>, WeightGemvProblem<float, Out>>;

struct Gemv {
  static constexpr const char* portable_name = "kiln::portable::gemv";
  using Problems = Join<GemvsInto<half>, GemvsInto<bfloat16>, GemvsInto<float>>;

  template <class Out>
  static void check(const GemvProblem<Out>& p) {
    const detail::Checker c("kiln::gemv");
    const auto a = detail::matrix_of(p);
    const auto x = detail::vector_of(p);
    detail::check_matrix_and_y(c, a, p.y);
    detail::expect_extents(c, "x.values", p.x_values, "a.values", a.values, a.batch(),
                           a.values.extent[2]);
    if (!x.is_tiled())
      detail::expect_extents(c, "x.scales", p.x_scales, "a.values", a.values, a.batch(),
                             a.blocks());
    detail::check_parts(c, detail::names_of_x, x);
    detail::check_apart(c, "y", p.y, detail::names_of_x, x);
  }

  template <class In, class Out>
  static void check(const WeightGemvProblem<In, Out>& p) {
    const detail::Checker c("kiln::gemv");
    detail::check_matrix_and_y(c, p.a, p.y);
    detail::expect_extents(c, "x", p.x, "a.values", p.a.values, p.a.batch(),
                           p.a.blocks() * nvfp4_block);
    c.input("x", p.x);
    c.apart("y", p.y, "x", p.x);
  }
};

}  // namespace ops
}  // namespace kiln
