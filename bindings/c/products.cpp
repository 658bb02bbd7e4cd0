// GEMM, and the operations on NVFP4.

#include <kiln/gemv.hpp>

#include "c/call.hpp"

namespace kiln::bindings {
namespace {

using Activations = ops::List<half, bfloat16>;
using GemvNumbers = ops::List<half, bfloat16, float>;

template <class In, class Out>
using Multiplies = std::bool_constant<detail::multiplies_into<In, Out>>;

// For a tensor of this rank, as (batch, m).
template <class T>
Strided<T, 2> global_scales(Call& call, const char* name, const kiln_array& scale, int rank) {
  const auto scales = call.take<T, 2>(name, scale);
  return scale.rank == 1 && rank == 3 ? transposed(scales) : scales;
}

template <class Byte = const std::uint8_t>
Nvfp4Array<Byte> quantized(Call& call, const detail::Nvfp4Names& names, const kiln_nvfp4* q,
                           int least_rank, int most_rank) {
  call.require(q != nullptr, "the tensor of ", names.values, " is null");
  const int rank = q->values.rank;
  Nvfp4Array<Byte> array{call.take<Byte, 3>(names.values, q->values, least_rank, most_rank),
                         call.take<Byte, 3>(names.scales, q->scales, std::max(rank - 1, 1), rank)};
  if (rank == 3 && q->scales.rank == 2) {
    std::swap(array.scales.extent[0], array.scales.extent[1]);
    std::swap(array.scales.stride[0], array.scales.stride[1]);
  }
  array.scaling.layout = q->is_tiled != 0 ? ScaleLayout::tiled : ScaleLayout::row_major;
  array.scaling.global.divides = q->divides != 0;
  if (q->global_scale.type != 0 || q->global_scale.data != nullptr) {
    array.scaling.global.array =
        global_scales<const float>(call, names.global_scale, q->global_scale, rank);
    call.require(array.scaling.global.array.size() > 0 || array.values.size() == 0,
                 names.global_scale, " is empty");
  }
  return array;
}

template <class In, class X>
void multiply_weights(Call& call, float alpha, const X& x, const kiln_nvfp4* w, float beta,
                      const kiln_array& y) {
  call.among(GemvNumbers{}, "c", y, [&](auto zero) {
    using Out = decltype(zero);
    call.run(Nvfp4GemmProblem<In, Out>{x, quantized(call, detail::names_of_b, w, 2, 2),
                                       call.take<Out, 2>("c", y, 2), alpha, beta});
  });
}

// `problem_of(a, y)` adds the vector.
template <class ProblemOf>
void multiply_vectors(Call& call, const kiln_nvfp4* a, const kiln_array& y,
                      const ProblemOf& problem_of) {
  call.among(GemvNumbers{}, "y", y, [&](auto zero) {
    const auto out = call.take<decltype(zero), 2>("y", y, 1);
    auto matrix = quantized(call, detail::names_of_a, a, 2, 3);
    if (a->values.rank == 2) matrix = detail::with_batch(matrix, out.extent[0]);
    detail::route_gemv(problem_of(matrix, out), [&](const auto& p) { call.run(p); });
  });
}

}  // namespace

extern "C" {

kiln_status kiln_gemm(const kiln_options* options, char trans_a, char trans_b, kiln_number alpha,
                      kiln_array a, kiln_array b, kiln_number beta, kiln_array c) {
  return guarded("kiln::gemm", options, [&](Call& call) {
    using namespace detail;
    const std::string op_a = call.letter("trans_a", trans_a, transposition_letters);
    const std::string op_b = call.letter("trans_b", trans_b, transposition_letters);
    call.among_pairs<Multiplies>(Floating{}, "a", a, "c", c, [&](auto in, auto out) {
      using In = decltype(in);
      using Out = decltype(out);
      const auto results = call.take<Out, 3>("c", c, 2);
      call.require(std::max(a.rank, b.rank) <= c.rank, "a or b has a batch index, but c has none");
      const BatchedGemmProblem<In, Out> p{
          apply_op(op_a.c_str(), call.for_batch<In>("a", a, results.extent[0])),
          apply_op(op_b.c_str(), call.for_batch<In>("b", b, results.extent[0])),
          results,
          call.number<Accumulator<Out>>("alpha", alpha),
          call.number<Accumulator<Out>>("beta", beta),
          {starts_with(op_a.c_str(), 'C'), starts_with(op_b.c_str(), 'C')}};
      c.rank == 3 ? call.run(p) : call.run(p.matrix(0));
    });
  });
}

kiln_status kiln_nvfp4_gemm(const kiln_options* options, float alpha, kiln_array x,
                            const kiln_nvfp4* w, float beta, kiln_array y) {
  return guarded("kiln::gemm", options, [&](Call& call) {
    call.among(Activations{}, "a", x, [&](auto zero) {
      using In = decltype(zero);
      multiply_weights<In>(call, alpha, call.take<const In, 2>("a", x, 2), w, beta, y);
    });
  });
}

kiln_status kiln_nvfp4_gemm_quantized(const kiln_options* options, float alpha, const kiln_nvfp4* x,
                                      const kiln_nvfp4* w, float beta, kiln_array y) {
  return guarded("kiln::gemm", options, [&](Call& call) {
    multiply_weights<Nvfp4Activations>(call, alpha, quantized(call, detail::names_of_a, x, 2, 2), w,
                                       beta, y);
  });
}

kiln_status kiln_gemv(const kiln_options* options, const kiln_nvfp4* a, kiln_array x,
                      kiln_array y) {
  return guarded("kiln::gemv", options, [&](Call& call) {
    call.among(GemvNumbers{}, "x", x, [&](auto zero) {
      using In = decltype(zero);
      multiply_vectors(call, a, y, [&](const detail::Quantized& matrix, const auto& out) {
        return WeightGemvProblem<In, std::decay_t<decltype(*out.data)>>{
            matrix, call.take<const In, 2>("x", x, 1), out};
      });
    });
  });
}

kiln_status kiln_gemv_quantized(const kiln_options* options, const kiln_nvfp4* a,
                                const kiln_nvfp4* x, kiln_array y) {
  return guarded("kiln::gemv", options, [&](Call& call) {
    const detail::Quantized vectors = quantized(call, detail::names_of_x, x, 1, 2);
    multiply_vectors(call, a, y, [&](const detail::Quantized& matrix, const auto& out) {
      return GemvProblem<std::decay_t<decltype(*out.data)>>{
          matrix.values, matrix.scales,  slice(vectors.values, 0), slice(vectors.scales, 0),
          out,           matrix.scaling, vectors.scaling};
    });
  });
}

kiln_status kiln_find_global_scale(const kiln_options* options, kiln_array x, kiln_array scale) {
  return guarded("kiln::find_global_scale", options, [&](Call& call) {
    call.among(ops::Unquantized{}, "x", x, [&](auto zero) {
      using In = decltype(zero);
      call.run(GlobalScaleProblem<In>{call.take<const In, 3>("x", x, 1),
                                      global_scales<float>(call, "scale", scale, x.rank)});
    });
  });
}

kiln_status kiln_quantize(const kiln_options* options, kiln_array x, const kiln_nvfp4* q) {
  return guarded("kiln::quantize", options, [&](Call& call) {
    call.among(ops::Unquantized{}, "x", x, [&](auto zero) {
      using In = decltype(zero);
      call.run(QuantizeProblem<In>{
          call.take<const In, 3>("x", x, 1),
          quantized<std::uint8_t>(call, detail::names_of_q, q, x.rank, x.rank)});
    });
  });
}

kiln_status kiln_dequantize(const kiln_options* options, const kiln_nvfp4* q, kiln_array y) {
  return guarded("kiln::dequantize", options, [&](Call& call) {
    call.among(ops::Unquantized{}, "y", y, [&](auto zero) {
      using Out = decltype(zero);
      const auto out = call.take<Out, 3>("y", y, 1);
      call.run_on_instance<ops::Dequantize>(
          DequantizeProblem<Out>{quantized(call, detail::names_of_q, q, y.rank, y.rank), out}, {});
    });
  });
}

}  // extern "C"

}  // namespace kiln::bindings
