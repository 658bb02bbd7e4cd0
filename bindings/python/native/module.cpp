// kiln._native: the C interface on DLPack's arrays. A function makes a launch, which the package
// runs. The package also allocates the outputs.

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "replay.hpp"
#include "signature.hpp"
#include "xla.hpp"

namespace kiln::python {
namespace {

using Optional = std::optional<Array>;
using Number = std::complex<double>;

const Array& or_none(const Optional& array) {
  static const auto& none = *new Array;
  return array ? *array : none;
}

kiln_number number(Number value) { return {value.real(), value.imag()}; }

Launch cholesky(const Array& a, const Optional& shift, const Array& info, const Array& l, char uplo,
                int accuracy) {
  const auto call = [=, is_shifted = shift.has_value()](auto* options, const auto& x) {
    return is_shifted ? kiln_cholesky_shifted(options, uplo, x[0], x[1], 0, &x[3], x[2])
                      : kiln_cholesky(options, uplo, x[0], &x[3], x[2]);
  };
  return Launch({{"a", a, 2}, {"shift", or_none(shift), 0}, {"info", info, 0}, {"out", l, 2}}, call,
                accuracy);
}

Launch cholesky_solve(const Array& l, const Array& b, int own, char uplo) {
  return Launch({{"l", l, 2}, {"b", b, own}}, [=](auto* options, const auto& x) {
    return kiln_cholesky_solve(options, uplo, x[0], x[1]);
  });
}

Launch cholesky_logdet(const Array& l, const Array& logdet) {
  return Launch({{"l", l, 2}, {"out", logdet, 0}}, [](auto* options, const auto& x) {
    return kiln_cholesky_logdet(options, x[0], x[1]);
  });
}

Launch cholesky_inverse(const Array& l, const Array& inverse, char uplo) {
  return Launch({{"l", l, 2}, {"out", inverse, 2}}, [=](auto* options, const auto& x) {
    return kiln_cholesky_inverse(options, uplo, x[0], x[1]);
  });
}

Launch refined_solve(const Array& a, const Array& b, const Array& info, const Array& solution,
                     int own, char uplo) {
  return Launch({{"a", a, 2}, {"b", b, own}, {"info", info, 0}, {"out", solution, own}},
                [=](auto* options, const auto& x) {
                  return kiln_refined_solve(options, uplo, x[0], x[1], x[3], x[2], nullptr);
                });
}

template <auto Function>
Launch triangular(const Array& a, const Array& b, int own, char side, char uplo, char trans,
                  char diag, Number alpha) {
  return Launch({{"a", a, 2}, {"b", b, own}}, [=](auto* options, const auto& x) {
    return Function(options, side, uplo, trans, diag, number(alpha), x[0], x[1]);
  });
}

template <auto Function>
Launch rank_k(const Array& a, const Array& c, char uplo, char trans, Number alpha, Number beta) {
  return Launch({{"a", a, 2}, {"out", c, 2}}, [=](auto* options, const auto& x) {
    return Function(options, uplo, trans, number(alpha), x[0], number(beta), x[1]);
  });
}

Launch gemm(const Array& a, const Array& b, const Array& c, char trans_a, char trans_b,
            Number alpha, Number beta) {
  return Launch({{"a", a, 2}, {"b", b, 2}, {"out", c, 2}}, [=](auto* options, const auto& x) {
    return kiln_gemm(options, trans_a, trans_b, number(alpha), x[0], x[1], number(beta), x[2]);
  });
}

kiln_nvfp4 nvfp4(const kiln_array* parts) { return {parts[0], parts[1], parts[2], 0, 0}; }

// In these two, x has scales only if it is quantised.
Launch nvfp4_gemm(const Array& x, const Optional& x_scales, const Optional& x_global,
                  const Array& values, const Array& scales, const Optional& global, const Array& y,
                  float alpha, float beta) {
  constexpr int whole = Operand::whole;
  const auto call = [=, is_quantized = x_scales.has_value()](auto* options, auto all) {
    for (const int at : {0, 1, 6}) {
      if (all[at].rank == 1) all[at] = kiln_batch(all[at], 1, 0);  // One token.
    }
    const kiln_nvfp4 tokens = nvfp4(&all[0]), w = nvfp4(&all[3]);
    return is_quantized ? kiln_nvfp4_gemm_quantized(options, alpha, &tokens, &w, beta, all[6])
                        : kiln_nvfp4_gemm(options, alpha, all[0], &w, beta, all[6]);
  };
  return Launch({{"a", x, 1},
                 {"a.scales", or_none(x_scales), 1},
                 {"a.global_scale", or_none(x_global), 0},
                 {"b.values", values, whole},
                 {"b.scales", scales, whole},
                 {"b.global_scale", or_none(global), whole},
                 {"out", y, 1}},
                call);
}

Launch gemv(const Array& values, const Array& scales, const Optional& global, const Array& x,
            const Optional& x_scales, const Optional& x_global, const Array& y) {
  const auto call = [is_quantized = x_scales.has_value()](auto* options, const auto& all) {
    const kiln_nvfp4 a = nvfp4(&all[0]), vectors = nvfp4(&all[3]);
    return is_quantized ? kiln_gemv_quantized(options, &a, &vectors, all[6])
                        : kiln_gemv(options, &a, all[3], all[6]);
  };
  return Launch({{"a.values", values, 2},
                 {"a.scales", scales, 2},
                 {"a.global_scale", or_none(global), 1},
                 {"x", x, 1},
                 {"x.scales", or_none(x_scales), 1},
                 {"x.global_scale", or_none(x_global), 0},
                 {"out", y, 1}},
                call);
}

Launch find_global_scale(const Array& x, const Array& scale) {
  return Launch({{"x", x, Operand::whole}, {"out", scale, 0}}, [](auto* options, const auto& all) {
    return kiln_find_global_scale(options, all[0], all[1]);
  });
}

Launch quantize(const Array& values, const Array& scales, const Optional& global, const Array& x) {
  return Launch({{"values", values, 1},
                 {"scales", scales, 1},
                 {"global_scale", or_none(global), 0},
                 {"x", x, 1}},
                [](auto* options, const auto& all) {
                  const kiln_nvfp4 q = nvfp4(&all[0]);
                  return kiln_quantize(options, all[3], &q);
                });
}

Launch dequantize(const Array& values, const Array& scales, const Optional& global,
                  const Array& y) {
  return Launch({{"q.values", values, 1},
                 {"q.scales", scales, 1},
                 {"q.global_scale", or_none(global), 0},
                 {"out", y, 1}},
                [](auto* options, const auto& all) {
                  const kiln_nvfp4 q = nvfp4(&all[0]);
                  return kiln_dequantize(options, &q, all[3]);
                });
}

Launch sum(const Array& x, const Optional& offsets, const Array& result) {
  return Launch({{"x", x, 1},
                 {"offsets", or_none(offsets), Operand::whole},
                 {"out", result, offsets ? 1 : 0}},
                [has_offsets = offsets.has_value()](auto* options, const auto& all) {
                  return kiln_sum(options, all[0], has_offsets ? &all[1] : nullptr, all[2]);
                });
}

Launch dot(const Array& x, const Array& y, const Array& result) {
  return Launch({{"x", x, 1}, {"y", y, 1}, {"out", result, 0}}, [](auto* options, const auto& all) {
    return kiln_dot(options, all[0], all[1], all[2]);
  });
}

template <auto Function>
Launch scan(const Array& x, const Optional& offsets, const Array& y) {
  return Launch({{"x", x, 1}, {"offsets", or_none(offsets), Operand::whole}, {"out", y, 1}},
                [has_offsets = offsets.has_value()](auto* options, const auto& all) {
                  return Function(options, all[0], has_offsets ? &all[1] : nullptr, all[2],
                                  nullptr);
                });
}

// A row-major array of DLPack's type that has no memory, to make a launch from.
nb::ndarray<> stand_in(const std::vector<std::size_t>& shape, std::uint8_t code,
                       std::uint8_t bits) {
  return {nullptr, shape.size(),    shape.data(),          {},
          nullptr, {code, bits, 1}, nb::device::cpu::value};
}

}  // namespace

NB_MODULE(_native, m) {
  nb::class_<Launch>(m, "Launch")
      .def("run", [](const Launch& it, std::uintptr_t stream) { it.run(stream, it.addresses()); })
      .def("check",
           [](const Launch& it, std::uintptr_t stream) { it.run(stream, it.addresses(), true); })
      .def("offer_to_xla", [](const Launch& it, std::int64_t number, std::vector<int> places) {
        xla_launches().add(number, {it.without_arrays(), std::move(places)});
      });
  m.attr("xla_on_host") = nb::capsule(reinterpret_cast<void*>(&handle<false>));
  m.attr("xla_on_cuda") = nb::capsule(reinterpret_cast<void*>(&handle<true>));
  m.def("stand_in", stand_in, nb::rv_policy::reference);
  nb::class_<Replay>(m, "Replay")
      .def(nb::init<const Launch&, nb::object, nb::object, std::vector<nb::object>,
                    std::vector<int>, std::vector<int>, nb::object>())
      .def("start_from", &Replay::start_from)
      .def("run", &Replay::run);
  m.def("signature", signature);
  m.def("address", [](const Array& x) { return reinterpret_cast<std::uintptr_t>(x.data()); });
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
  m.def("self_check", [](int device) {
    raise(on_device(device, [] { return on_stream(0, {}, kiln_self_check); }));
  });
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
