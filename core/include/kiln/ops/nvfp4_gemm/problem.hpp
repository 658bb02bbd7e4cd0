#pragma once

#include <kiln/ops/gemm/problem.hpp>
#include <kiln/ops/gemv/problem.hpp>

namespace kiln {

/// As the `In` of a problem: the activations are NVFP4 too.
struct Nvfp4Activations {};

/// y = alpha·x·wᵀ + beta·y, for NVFP4 weights. An NVFP4 operand is a batch of one matrix.
template <class In, class Out>
struct Nvfp4GemmProblem {
  static constexpr bool quantized_x = std::is_same_v<In, Nvfp4Activations>;

  std::conditional_t<quantized_x, detail::Quantized, Strided<const In, 2>> x;  ///< (tokens, k)
  Nvfp4Array<const std::uint8_t> w;                                            ///< (n, k)
  Strided<Out, 2> y;                                                           ///< (tokens, n)
  float alpha = 1;
  float beta = 0;

  KILN_FUNCTION Index tokens() const { return y.extent[0]; }
  KILN_FUNCTION Index rows() const { return y.extent[1]; }
  KILN_FUNCTION Index k() const { return w.blocks() * nvfp4_block; }
  // As in the BLAS, x and w are then not read.
  KILN_FUNCTION bool adds_nothing() const { return k() == 0 || detail::ieee::is_zero(alpha); }
};

namespace detail {

inline constexpr Nvfp4Names names_of_b{"b.values", "b.scales", "b.global_scale"};

// Finishes an entry of y from its sum of products. It rounds once, and reads y only if beta is not
// 0.
template <class In, class Out>
KILN_FUNCTION void store_entry(const Nvfp4GemmProblem<In, Out>& p, Index token, Index row,
                               double sum) {
  double value = ieee::multiply(globally_scaled(sum, p.w, p.x, token, row), double{p.alpha});
  if (!ieee::is_zero(p.beta)) value += p.beta * convert<double>(p.y(token, row));
  p.y(token, row) = convert<Out>(value);
}

// Whether several vectors meet one matrix, under one set of global scales.
inline bool shares_matrix(const Quantized& a) {
  return a.batch() > 1 && a.values.size() > 0 && a.values.stride[0] == 0 &&
         a.scales.stride[0] == 0 && a.scaling.global.array.extent[0] <= 1;
}

// The first matrix, for each member of a batch of this size.
inline Quantized with_batch(Quantized a, Index batch) {
  a.values.extent[0] = a.scales.extent[0] = batch;
  a.values.stride[0] = a.scales.stride[0] = 0;
  return a;
}

// Such a GEMV as a GEMM, with a token for each vector.
template <class Out>
Nvfp4GemmProblem<Nvfp4Activations, Out> as_gemm(const GemvProblem<Out>& p) {
  return {vector_of(p), with_batch(matrix_of(p), 1), p.y};
}
template <class In, class Out>
Nvfp4GemmProblem<In, Out> as_gemm(const WeightGemvProblem<In, Out>& p) {
  return {p.x, with_batch(p.a, 1), p.y};
}

// And back, without alpha and beta.
template <class In, class Out>
auto as_gemv(const Nvfp4GemmProblem<In, Out>& p) {
  const Quantized a = with_batch(p.w, p.tokens());
  if constexpr (Nvfp4GemmProblem<In, Out>::quantized_x) {
    return GemvProblem<Out>{a.values, a.scales,  slice(p.x.values, 0), slice(p.x.scales, 0),
                            p.y,      a.scaling, p.x.scaling};
  } else {
    return WeightGemvProblem<In, Out>{a, p.x, p.y};
  }
}

}  // namespace detail

namespace ops {

template <class Out>
using Nvfp4GemmsInto = List<Nvfp4GemmProblem<half, Out>, Nvfp4GemmProblem<bfloat16, Out>,
                            Nvfp4GemmProblem<Nvfp4Activations, Out>>;

struct Nvfp4Gemm {
  static constexpr const char* portable_name = "kiln::portable::nvfp4_gemm";
  using Problems = Join<Nvfp4GemmsInto<half>, Nvfp4GemmsInto<bfloat16>, Nvfp4GemmsInto<float>>;

  template <class In, class Out>
  static void check(const Nvfp4GemmProblem<In, Out>& p) {
    const detail::Checker c("kiln::gemm");
    const auto check_quantized = [&](const detail::Nvfp4Names& names, const detail::Quantized& q) {
      c.require(q.batch() == 1, names.values, " holds ", q.batch(), " matrices; it must hold one");
      detail::check_parts(c, names, q);
      detail::check_apart(c, "c", p.y, names, q);
    };
    check_quantized(detail::names_of_b, p.w);
    Index tokens = 0;
    Index k = 0;
    if constexpr (Nvfp4GemmProblem<In, Out>::quantized_x) {
      check_quantized(detail::names_of_a, p.x);
      tokens = p.x.rows();
      k = p.x.blocks() * nvfp4_block;
    } else {
      c.input("a", p.x);
      c.apart("c", p.y, "op(a)", p.x);
      tokens = p.x.extent[0];
      k = p.x.extent[1];
    }
    c.require(tokens == p.tokens() && k == p.k() && p.w.rows() == p.rows(), "op(a) is (", tokens,
              ", ", k, "), the weights b are (", p.w.rows(), ", ", p.k(), ") and c is ",
              detail::extents(p.y), "; they must be (tokens, k), (n, k) and (tokens, n)");
    c.output("c", p.y);
  }
};

}  // namespace ops
}  // namespace kiln
