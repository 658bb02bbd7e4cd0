#pragma once

#include <Kokkos_Core.hpp>

#include "support/target.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "support/cuda_check.hpp"
#endif

namespace kiln::support {

using Exec = Kokkos::DefaultExecutionSpace;

// On CUDA, an instance on the given stream or a new one, which shows work that strays to the
// default instance. Elsewhere, the default instance.
struct Instance {
#ifdef KOKKOS_ENABLE_CUDA
  explicit Instance(void* borrowed = nullptr)
      : owned(borrowed == nullptr ? make_stream() : nullptr),
        stream(owned ? owned.get() : borrowed),
        exec(static_cast<cudaStream_t>(stream)) {}
  explicit Instance(const Exec& given) : stream(given.cuda_stream()), exec(given) {}
  int capability() const {
    return 10 * exec.cuda_device_prop().major + exec.cuda_device_prop().minor;
  }
#else
  explicit Instance(void* /*borrowed*/ = nullptr) {}
  explicit Instance(const Exec& given) { exec = given; }
  static int capability() { return 0; }
#endif

  std::shared_ptr<void> owned;
  void* stream = nullptr;
  Exec exec;
};

std::unique_ptr<Target> make_kokkos_target(const Instance& instance, const Options& options);

}  // namespace kiln::support
