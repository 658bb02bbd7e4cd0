#include "common/hosts.hpp"

#include <omp.h>
#include <pthread.h>

#include <cstdlib>
#include <mutex>

namespace kiln {
namespace {

// GCC's OpenMP hangs in the child of a fork, as Python's multiprocessing makes.
bool is_forked = false;

int count_threads(const void* /*exec*/) {
  return is_forked || bindings::is_in_parallel_region() ? 1 : omp_get_max_threads();
}

void for_each(const void* exec, const char* /*label*/, Index teams, dispatch::SoloBody body) {
  const auto run = [body = std::move(body)](Index team) {
    const detail::DefaultFloatingPoint environment;
    body(team);
  };
  if (teams > 1 && count_threads(exec) > 1) {
#pragma omp parallel for schedule(static)
    for (Index team = 0; team < teams; ++team) run(team);
  } else {
    for (Index team = 0; team < teams; ++team) run(team);
  }
}

std::shared_ptr<void> borrow(const void* /*exec*/, Workspace* workspace, Workspace::Part part,
                             std::size_t bytes) {
  return dispatch::borrow_or<bindings::OpenMpThreads>(workspace, part, bytes, [&] {
    return std::shared_ptr<void>(::operator new(bytes), [](void* own) { ::operator delete(own); });
  });
}

}  // namespace

// The bindings never set a team size, so their teams have one thread.
template <>
const dispatch::HostSpace& dispatch::host_space<bindings::OpenMpThreads>() {
  static const HostSpace space = [] {
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    return HostSpace{"kiln::OpenMpThreads", count_threads, kiln::for_each, nullptr, kiln::borrow};
  }();
  return space;
}

bool bindings::is_in_parallel_region() { return omp_in_parallel() != 0; }

void bindings::start_kokkos() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (Kokkos::is_initialized()) return;
  int device = 0;
#ifdef KOKKOS_ENABLE_CUDA
  // Kokkos would abort without one, or else make another the current one.
  if (const cudaError_t error = cudaGetDevice(&device))
    throw std::runtime_error(std::string("kiln: starting Kokkos: ") + cudaGetErrorString(error));
#endif
  if (!detail::initialize_quietly(device))
    throw std::runtime_error("kiln: the application has called Kokkos::finalize");
  std::atexit([] {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
}

}  // namespace kiln
