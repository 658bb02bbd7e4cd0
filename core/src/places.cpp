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

template <class Place, class Device = Cuda<Place>>
std::shared_ptr<void> borrow_in(const Place& place, Workspace* workspace, Workspace::Part part,
                                std::size_t bytes) {
  if constexpr (Device::serves) {
    return Device::borrow(place, workspace, part, bytes);
  } else if constexpr (Host<Place>::serves) {
    return place.borrow(workspace, part, bytes);
  } else {
    return borrow_view(place, workspace, part, bytes);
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
