// What the library holds of each enabled execution space, apart from the operations.

#include "backends.hpp"

namespace kiln::dispatch {

#ifdef KOKKOS_ENABLE_SERIAL
template const HostSpace& host_space<Kokkos::Serial>();
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template const HostSpace& host_space<Kokkos::OpenMP>();
#endif
#ifdef KOKKOS_ENABLE_THREADS
template const HostSpace& host_space<Kokkos::Threads>();
#endif

namespace {

// For one call. Freeing a View waits for the whole device, so HIP and SYCL use their own
// allocators.
template <class Exec>
std::shared_ptr<void> allocate_on(const Exec& exec, std::size_t bytes) {
#if defined(KOKKOS_ENABLE_HIP)
  void* memory = nullptr;
  if (hipMallocAsync(&memory, bytes, exec.hip_stream()) != hipSuccess) throw std::bad_alloc();
  return {memory, [exec](void* own) { static_cast<void>(hipFreeAsync(own, exec.hip_stream())); }};
#elif defined(KOKKOS_ENABLE_SYCL)
  void* const memory = sycl::malloc_device(std::max<std::size_t>(bytes, 1), exec.sycl_queue());
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, [exec](void* own) {
            detail::fence(exec, "kiln::release_scratch");
            sycl::free(own, exec.sycl_queue());
          }};
#else
  return borrow_view(exec, nullptr, Workspace::Part::scratch, bytes);
#endif
}

template <class Place, class Device = Cuda<Place>>
std::shared_ptr<void> borrow_in(const Place& place, Workspace* workspace, Workspace::Part part,
                                std::size_t bytes) {
  if constexpr (Device::serves) {
    return Device::borrow(place, workspace, part, bytes);
  } else if constexpr (Host<Place>::serves) {
    return place.borrow(workspace, part, bytes);
  } else {
    // A workspace may outlive the instance, so it holds a View.
    return workspace == nullptr ? allocate_on(place, bytes)
                                : borrow_view(place, workspace, part, bytes);
  }
}

template <class Place, class Device = Cuda<Place>>
SelfCheckReport self_check_in([[maybe_unused]] const Place& place) {
  if constexpr (Device::serves) {
    return Device::self_check(place);
  } else {
    return {};
  }
}

}  // namespace

std::shared_ptr<void> borrow_compiled(const DefaultPlace& place, Workspace* workspace,
                                      Workspace::Part part, std::size_t bytes) {
  return borrow_in(place, workspace, part, bytes);
}

SelfCheckReport self_check_compiled(const DefaultPlace& place) { return self_check_in(place); }

}  // namespace kiln::dispatch
