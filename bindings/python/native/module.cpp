// kiln._native: the C interface on DLPack's arrays. The package's functions allocate the outputs.

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "batch.hpp"
#ifdef KILN_C_HAS_CUDA
#include "streams.hpp"
#endif

namespace nb = nanobind;

namespace kiln::python {
namespace {

// A stream, and whether the arguments are only checked.
using Mode = std::pair<std::uintptr_t, bool>;
using Optional = std::optional<Array>;
using Number = std::complex<double>;

constexpr int on_host = -1;

const Array& or_none(const Optional& array) {
  static const auto& none = *new Array;
  return array ? *array : none;
}

kiln_number number(Number value) { return {value.real(), value.imag()}; }

const kiln_array* if_given(const Optional& array, const kiln_array& converted) {
  return array ? &converted : nullptr;
}

void raise(kiln_status status) {
  if (status == KILN_SUCCESS) return;
  PyErr_SetString(status == KILN_INVALID_ARGUMENT ? PyExc_ValueError
                  : status == KILN_WRONG_TYPE     ? PyExc_TypeError
                  : status == KILN_UNSUPPORTED    ? PyExc_NotImplementedError
                  : status == KILN_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                  : PyExc_RuntimeError,
                  kiln_message());
  throw nb::python_error();
}

int device_of(const Operand& operand) {
  const int kind = operand.array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return on_host;
  if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value)
    return operand.array.device_id();
  throw std::invalid_argument(std::string(operand.name) + " is neither on the host nor on CUDA");
}

std::string name_of(int device) {
  return device == on_host ? "the host" : "cuda:" + std::to_string(device);
}

// Calls `use(options)` with that device current.
template <class Use>
void on_stream([[maybe_unused]] int device, [[maybe_unused]] std::uintptr_t stream,
               [[maybe_unused]] kiln_options options, [[maybe_unused]] const Use& use) {
#ifdef KILN_C_HAS_CUDA
  const cuda::OnDevice scope(device);
  options.place = KILN_CUDA;
  options.stream = as_stream(stream);
  options.workspace = workspaces().of(as_stream(stream));
  raise(use(&options));
#else
  PyErr_SetString(PyExc_NotImplementedError,
                  "this kiln was built without CUDA. Install it again with nvcc on the PATH, and "
                  "either a GPU in the machine or its architecture in CUDAARCHS");
  throw nb::python_error();
#endif
}

// Calls `call(options, arrays)` on each part of the batch.
template <std::size_t Count, class Call>
void run(const Mode& mode, const Operand (&operands)[Count], const Call& call, int accuracy = 0) {
  const int device = device_of(operands[0]);
  for (const Operand& operand : operands) {
    if (!operand.array.is_valid() || device_of(operand) == device) continue;
    throw std::invalid_argument(std::string(operands[0].name) + " is on " + name_of(device) +
                                " but " + operand.name + " is on " + name_of(device_of(operand)));
  }
  const Batch<Count> batch(operands);
  const auto all = [&](const kiln_options* options) {
    return batch.for_each([&](const auto& arrays) { return call(options, arrays); });
  };
  kiln_query query{};
  const kiln_options options{KILN_OPENMP, accuracy, {}, {}, {}, mode.second ? &query : nullptr};
  if (device != on_host) return on_stream(device, mode.first, options, all);
  raise([&] {
    const nb::gil_scoped_release released;
    return all(&options);
  }());
}

void cholesky(const Mode& mode, const Array& a, const Optional& shift, const Array& info,
              const Array& l, char uplo, int accuracy) {
  const auto call = [&](auto* options, const auto& x) {
    return shift ? kiln_cholesky_shifted(options, uplo, x[0], x[1], 0, &x[3], x[2])
                 : kiln_cholesky(options, uplo, x[0], &x[3], x[2]);
  };
  run(mode, {{"a", a, 2}, {"shift", or_none(shift), 0}, {"info", info, 0}, {"out", l, 2}}, call,
      accuracy);
}

void cholesky_solve(const Mode& mode, const Array& l, const Array& b, int own, char uplo) {
  run(mode, {{"l", l, 2}, {"b", b, own}},
      [&](auto* options, const auto& x) { return kiln_cholesky_solve(options, uplo, x[0], x[1]); });
}

void cholesky_logdet(const Mode& mode, const Array& l, const Array& logdet) {
  run(mode, {{"l", l, 2}, {"out", logdet, 0}},
      [&](auto* options, const auto& x) { return kiln_cholesky_logdet(options, x[0], x[1]); });
}

void cholesky_inverse(const Mode& mode, const Array& l, const Array& inverse, char uplo) {
  run(mode, {{"l", l, 2}, {"out", inverse, 2}}, [&](auto* options, const auto& x) {
    return kiln_cholesky_inverse(options, uplo, x[0], x[1]);
  });
}

void refined_solve(const Mode& mode, const Array& a, const Array& b, const Array& info,
                   const Array& solution, int own, char uplo) {
  run(mode, {{"a", a, 2}, {"b", b, own}, {"info", info, 0}, {"out", solution, own}},
      [&](auto* options, const auto& x) {
        return kiln_refined_solve(options, uplo, x[0], x[1], x[3], x[2], nullptr);
      });
}

template <auto Function>
void triangular(const Mode& mode, const Array& a, const Array& b, int own, char side, char uplo,
                char trans, char diag, Number alpha) {
  run(mode, {{"a", a, 2}, {"b", b, own}}, [&](auto* options, const auto& x) {
    return Function(options, side, uplo, trans, diag, number(alpha), x[0], x[1]);
  });
}

template <auto Function>
void rank_k(const Mode& mode, const Array& a, const Array& c, char uplo, char trans, Number alpha,
            Number beta) {
  run(mode, {{"a", a, 2}, {"out", c, 2}}, [&](auto* options, const auto& x) {
    return Function(options, uplo, trans, number(alpha), x[0], number(beta), x[1]);
  });
}

void gemm(const Mode& mode, const Array& a, const Array& b, const Array& c, char trans_a,
          char trans_b, Number alpha, Number beta) {
  run(mode, {{"a", a, 2}, {"b", b, 2}, {"out", c, 2}}, [&](auto* options, const auto& x) {
    return kiln_gemm(options, trans_a, trans_b, number(alpha), x[0], x[1], number(beta), x[2]);
  });
}

kiln_nvfp4 nvfp4(const kiln_array* parts) { return {parts[0], parts[1], parts[2], 0, 0}; }

// In these two, x has scales only if it is quantised.
void nvfp4_gemm(const Mode& mode, const Array& x, const Optional& x_scales,
                const Optional& x_global, const Array& values, const Array& scales,
                const Optional& global, const Array& y, float alpha, float beta) {
  constexpr int whole = Operand::whole;
  const auto call = [&](auto* options, auto all) {
    for (const int at : {0, 1, 6}) {
      if (all[at].rank == 1) all[at] = kiln_batch(all[at], 1, 0);  // One token.
    }
    const kiln_nvfp4 tokens = nvfp4(&all[0]), w = nvfp4(&all[3]);
    return x_scales ? kiln_nvfp4_gemm_quantized(options, alpha, &tokens, &w, beta, all[6])
                    : kiln_nvfp4_gemm(options, alpha, all[0], &w, beta, all[6]);
  };
  run(mode,
      {{"a", x, 1},
       {"a.scales", or_none(x_scales), 1},
       {"a.global_scale", or_none(x_global), 0},
       {"b.values", values, whole},
       {"b.scales", scales, whole},
       {"b.global_scale", or_none(global), whole},
       {"out", y, 1}},
      call);
}

void gemv(const Mode& mode, const Array& values, const Array& scales, const Optional& global,
          const Array& x, const Optional& x_scales, const Optional& x_global, const Array& y) {
  const auto call = [&](auto* options, const auto& all) {
    const kiln_nvfp4 a = nvfp4(&all[0]), vectors = nvfp4(&all[3]);
    return x_scales ? kiln_gemv_quantized(options, &a, &vectors, all[6])
                    : kiln_gemv(options, &a, all[3], all[6]);
  };
  run(mode,
      {{"a.values", values, 2},
       {"a.scales", scales, 2},
       {"a.global_scale", or_none(global), 1},
       {"x", x, 1},
       {"x.scales", or_none(x_scales), 1},
       {"x.global_scale", or_none(x_global), 0},
       {"out", y, 1}},
      call);
}

void find_global_scale(const Mode& mode, const Array& x, const Array& scale) {
  run(mode, {{"x", x, Operand::whole}, {"out", scale, 0}}, [&](auto* options, const auto& all) {
    return kiln_find_global_scale(options, all[0], all[1]);
  });
}

void quantize(const Mode& mode, const Array& values, const Array& scales, const Optional& global,
              const Array& x) {
  run(mode,
      {{"values", values, 1},
       {"scales", scales, 1},
       {"global_scale", or_none(global), 0},
       {"x", x, 1}},
      [&](auto* options, const auto& all) {
        const kiln_nvfp4 q = nvfp4(&all[0]);
        return kiln_quantize(options, all[3], &q);
      });
}

void dequantize(const Mode& mode, const Array& values, const Array& scales, const Optional& global,
                const Array& y) {
  run(mode,
      {{"q.values", values, 1},
       {"q.scales", scales, 1},
       {"q.global_scale", or_none(global), 0},
       {"out", y, 1}},
      [&](auto* options, const auto& all) {
        const kiln_nvfp4 q = nvfp4(&all[0]);
        return kiln_dequantize(options, &q, all[3]);
      });
}

void sum(const Mode& mode, const Array& x, const Optional& offsets, const Array& result) {
  run(mode,
      {{"x", x, 1},
       {"offsets", or_none(offsets), Operand::whole},
       {"out", result, offsets ? 1 : 0}},
      [&](auto* options, const auto& all) {
        return kiln_sum(options, all[0], if_given(offsets, all[1]), all[2]);
      });
}

void dot(const Mode& mode, const Array& x, const Array& y, const Array& result) {
  run(mode, {{"x", x, 1}, {"y", y, 1}, {"out", result, 0}},
      [&](auto* options, const auto& all) { return kiln_dot(options, all[0], all[1], all[2]); });
}

template <auto Function>
void scan(const Mode& mode, const Array& x, const Optional& offsets, const Array& y) {
  run(mode, {{"x", x, 1}, {"offsets", or_none(offsets), Operand::whole}, {"out", y, 1}},
      [&](auto* options, const auto& all) {
        return Function(options, all[0], if_given(offsets, all[1]), all[2], nullptr);
      });
}

}  // namespace

NB_MODULE(_native, m) {
  m.def("cholesky", cholesky);
  m.def("cholesky_solve", cholesky_solve);
  m.def("cholesky_logdet", cholesky_logdet);
  m.def("cholesky_inverse", cholesky_inverse);
  m.def("refined_solve", refined_solve);
  m.def("trsm", triangular<kiln_trsm>);
  m.def("trmm", triangular<kiln_trmm>);
  m.def("syrk", rank_k<kiln_syrk>);
  m.def("herk", rank_k<kiln_herk>);
  m.def("gemm", gemm);
  m.def("nvfp4_gemm", nvfp4_gemm);
  m.def("gemv", gemv);
  m.def("find_global_scale", find_global_scale);
  m.def("quantize", quantize);
  m.def("dequantize", dequantize);
  m.def("sum", sum);
  m.def("dot", dot);
  m.def("inclusive_scan", scan<kiln_inclusive_scan>);
  m.def("exclusive_scan", scan<kiln_exclusive_scan>);
  m.def("self_check", [](int device) { on_stream(device, 0, {}, kiln_self_check); });
#ifdef KILN_C_HAS_CUDA
  m.attr("has_cuda") = true;
  m.def("release_memory", [] { workspaces().clear(); });
  m.def("wait", wait, nb::call_guard<nb::gil_scoped_release>());
#else
  m.attr("has_cuda") = false;
  m.def("release_memory", [] {});
#endif
}

}  // namespace kiln::python
