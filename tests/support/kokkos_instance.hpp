#pragma once

#include <Kokkos_Core.hpp>

#include "support/target.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "support/cuda_check.hpp"
#endif
#ifdef KILN_HAS_CUDA
#include <kiln/cuda/device.hpp>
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
#else
  explicit Instance(void* /*borrowed*/ = nullptr) {}
  explicit Instance(const Exec& given) { exec = given; }
#endif

  // As Kiln's selectors see it, which in the model is not the card's.
  static int capability() {
#ifdef KILN_HAS_CUDA
    cuda::Device device;
    check_cuda(cuda::current_device(device));
    return device.capability;
#else
    return 0;
#endif
  }

  std::shared_ptr<void> owned;
  void* stream = nullptr;
  Exec exec;
};

std::unique_ptr<Target> make_kokkos_target(const Instance& instance, const Options& options);

}  // namespace kiln::support
