#pragma once

// A place is where an operation is compiled to run: `Threads` for every host execution space, and
// a device's execution space itself.

#include <kiln/base/self_check_report.hpp>
#include <kiln/dispatch/host_space.hpp>

namespace kiln::dispatch {

// A wrong `Exec` passes, so that its function's own message comes first.
template <class Exec, bool = detail::is_instance<Exec>>
struct FindPlace {
  using type = Threads;
};
template <class Exec>
struct FindPlace<Exec, true>
    : std::conditional<detail::is_host<Exec>, Threads, typename Exec::execution_space> {};

template <class Exec>
using PlaceOf = typename FindPlace<Exec>::type;

// The device that Kokkos was built for. With none, this is `Threads` too.
using DefaultPlace = PlaceOf<Kokkos::DefaultExecutionSpace>;

// Whether the compiled library serves it.
#ifdef KILN_HAS_LIBRARY
template <class Place>
inline constexpr bool is_compiled =
    std::is_same_v<Place, Threads> || std::is_same_v<Place, DefaultPlace>;
#else
template <class Place>
inline constexpr bool is_compiled = false;
#endif

// Device memory from Kokkos, for a device without a backend.
template <class Exec>
std::shared_ptr<void> borrow_view(const Exec& exec, Workspace* workspace, Workspace::Part part,
                                  std::size_t bytes) {
  return borrow_or<Exec>(workspace, part, bytes, [&] {
    const auto view = std::make_shared<Kokkos::View<char*, typename Exec::memory_space>>(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "kiln::scratch"), bytes);
    return std::shared_ptr<void>(view, view->data());
  });
}

// These two are in the library, which knows the backends.
std::shared_ptr<void> borrow_compiled(const DefaultPlace& place, Workspace* workspace,
                                      Workspace::Part part, std::size_t bytes);
SelfCheckReport self_check_compiled(const DefaultPlace& place);

// Memory for work that is queued on `exec` while the returned pointer lives.
template <class Exec>
std::shared_ptr<void> borrow(const Exec& exec, Workspace* workspace, Workspace::Part part,
                             std::size_t bytes) {
  if constexpr (std::is_same_v<Exec, Threads>) {
    return exec.borrow(workspace, part, bytes);
  } else if constexpr (detail::is_host<Exec>) {
    return Threads(exec).borrow(workspace, part, bytes);
  } else if constexpr (is_compiled<PlaceOf<Exec>>) {
    return borrow_compiled(exec, workspace, part, bytes);
  } else {
    return borrow_view(exec, workspace, part, bytes);
  }
}

}  // namespace kiln::dispatch
