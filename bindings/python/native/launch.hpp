#pragma once

// A call of the C interface, on the host or on a stream.

#include <nanobind/nanobind.h>

#include <functional>

#include "batch.hpp"
#ifdef KILN_C_HAS_CUDA
#include "streams.hpp"
#endif

namespace kiln::python {

namespace nb = nanobind;

inline constexpr int on_host = -1;

inline void raise(kiln_status status) {
  if (status == KILN_SUCCESS) return;
  PyErr_SetString(status == KILN_INVALID_ARGUMENT ? PyExc_ValueError
                  : status == KILN_WRONG_TYPE     ? PyExc_TypeError
                  : status == KILN_UNSUPPORTED    ? PyExc_NotImplementedError
                  : status == KILN_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                  : PyExc_RuntimeError,
                  kiln_message());
  throw nb::python_error();
}

inline int device_of(const Operand& operand) {
  const int kind = operand.array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return on_host;
  if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value)
    return operand.array.device_id();
  throw std::invalid_argument(std::string(operand.name) + " is neither on the host nor on CUDA");
}

inline std::string name_of(int device) {
  return device == on_host ? "the host" : "cuda:" + std::to_string(device);
}

#ifdef KILN_C_HAS_CUDA
template <class Use>
kiln_status on_device(int device, const Use& use) {
  const cuda::OnDevice scope(device);
  return use();
}
#else
inline constexpr auto without_cuda =
    "this kiln was built without CUDA. Install it again with nvcc on the PATH, and either a GPU in "
    "the machine or its architecture in CUDAARCHS";

template <class Use>
kiln_status on_device(int /*device*/, const Use& /*use*/) {
  PyErr_SetString(PyExc_NotImplementedError, without_cuda);
  throw nb::python_error();
}

template <class Use>
kiln_status on_stream(std::uintptr_t /*stream*/, const kiln_options& /*options*/,
                      const Use& /*use*/) {
  throw std::runtime_error(without_cuda);
}
#endif

// The host, or a stream of the current device.
struct Place {
  bool is_on_cuda;
  std::uintptr_t stream;
};

// A call with its operands' shapes and types. It can run on other arrays that have them too.
class Launch {
 public:
  // `call(options, arrays)` takes a part of the batch. It is kept, so it must hold no reference.
  template <std::size_t Count, class Call>
  Launch(const Operand (&operands)[Count], const Call& call, int accuracy = 0)
      : device_(device_of(operands[0])), accuracy_(accuracy) {
    for (std::size_t at = 0; at < Count; ++at) {
      const Operand& operand = operands[at];
      if (!operand.array.is_valid()) continue;
      if (device_of(operand) != device_) {
        throw std::invalid_argument(std::string(operands[0].name) + " is on " + name_of(device_) +
                                    " but " + operand.name + " is on " +
                                    name_of(device_of(operand)));
      }
      arrays_[at] = operand.array;
    }
    all_ = [batch = Batch<Count>(operands), call](const auto* options, const Addresses& addresses) {
      return batch.for_each(addresses, [&](const auto& arrays) { return call(options, arrays); });
    };
  }

  int device() const { return device_; }

  // Of the arrays that it was made from. It keeps them alive, since an export may be a copy.
  Addresses addresses() const {
    Addresses all{};
    for (std::size_t at = 0; at < most_operands; ++at)
      all[at] = const_cast<void*>(arrays_[at].data());
    return all;
  }

  Launch without_arrays() const {
    Launch copy = *this;
    copy.arrays_ = {};
    return copy;
  }

  // It does not need the interpreter.
  kiln_status attempt(Place place, const Addresses& addresses, bool only_checks) const {
    kiln_query query{};
    const kiln_options options{KILN_OPENMP, accuracy_, {}, {}, {}, only_checks ? &query : nullptr};
    if (!place.is_on_cuda) return all_(&options, addresses);
    return on_stream(place.stream, options, [&](const auto* its) { return all_(its, addresses); });
  }

  // On its own device. It raises Python's exceptions.
  void run(std::uintptr_t stream, const Addresses& addresses, bool only_checks = false) const {
    if (device_ != on_host)
      return raise(on_device(device_, [&] {
        return attempt({true, stream}, addresses, only_checks);
      }));
    raise([&] {
      const nb::gil_scoped_release released;
      return attempt({}, addresses, only_checks);
    }());
  }

 private:
  int device_, accuracy_;
  std::array<Array, most_operands> arrays_;
  std::function<kiln_status(const kiln_options*, const Addresses&)> all_;
};

}  // namespace kiln::python
