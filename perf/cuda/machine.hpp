#pragma once

#include "suite/workload.hpp"
#include "support/cuda_check.hpp"

namespace kiln::perf {

using support::check_cuda;

// With Kiln, the vendor's libraries and the limits as contenders, all on the target's stream.
std::unique_ptr<Machine> make_cuda_machine(std::unique_ptr<Target> target);

inline cudaStream_t stream_of(const Machine& machine) {
  return static_cast<cudaStream_t>(machine.target().cuda_stream());
}

// For the status codes of cuBLAS and cuSOLVER, where 0 is success.
inline void check_library(int status, const char* library) {
  if (status != 0)
    throw std::runtime_error(std::string(library) + " failed with status " +
                             std::to_string(status));
}

// Owns a handle that `create(&handle, arguments...)` makes.
template <class Handle, class Status, class Destroy, class... Parameters, class... Arguments>
std::shared_ptr<Handle> own(Status (*create)(Handle**, Parameters...), Destroy destroy,
                            Arguments... arguments) {
  Handle* handle = nullptr;
  check_library(create(&handle, arguments...), "a CUDA library");
  return {handle, destroy};
}

void add_cub(Machine& machine);
void add_cublas(Machine& machine);
void add_cublas_family(Machine& machine);
void add_cusolver(Machine& machine);
void add_limits(Machine& machine);

// Reads memory and does nothing with it.
void read_only(const void* data, Index bytes, cudaStream_t stream);

// A library's function, to which pointers to Kiln's complex numbers may be passed for its own.
template <class Result, class... Parameters>
auto taking_complex(Result (*function)(Parameters...)) {
  return [function](auto... arguments) {
    const auto as = [](auto kind, auto argument) {
      using Parameter = typename decltype(kind)::type;
      if constexpr (std::is_convertible_v<decltype(argument), Parameter>) {
        return static_cast<Parameter>(argument);
      } else {
        return reinterpret_cast<Parameter>(argument);
      }
    };
    return function(as(ops::Type<Parameters>{}, arguments)...);
  };
}

}  // namespace kiln::perf
