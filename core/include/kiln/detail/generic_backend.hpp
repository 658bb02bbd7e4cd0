#pragma once

// What an execution space without a backend gets: no kernels, and ordinary memory.

#include <kiln/base/self_check_report.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/options.hpp>
#include <memory>
#include <new>

namespace kiln::detail::device {

template <class Exec, class Problem>
Kernel offer(const Exec& /*exec*/, const Problem& /*problem*/) {
  return {{}, "no backend serves this execution space"};
}

template <class Exec, class Problem>
bool launch(const Exec& /*exec*/, const Problem& /*problem*/, Workspace* /*workspace*/) {
  return false;
}

template <class Exec, class Problem>
std::size_t workspace_bytes(const Exec& /*exec*/, const Problem& /*problem*/) {
  return 0;
}

template <class Exec>
SelfCheckReport self_check(const Exec& /*exec*/) {
  return {};
}

template <class Exec>
std::shared_ptr<void> allocate(const Exec& exec, std::size_t bytes) {
  if constexpr (is_host<Exec>) {
    // Not a View: freeing one fences every execution space.
    return {::operator new(bytes), [exec](void* memory) {
              fence(exec, "kiln::release_scratch");
              ::operator delete(memory);
            }};
  } else {
    using Bytes = Kokkos::View<char*, typename Exec::memory_space>;
    const auto view = std::make_shared<Bytes>(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "kiln::scratch"), bytes);
    return {view, view->data()};
  }
}

// Memory for work queued on `exec` while the returned pointer lives.
template <class Exec>
std::shared_ptr<void> borrow(const Exec& exec, Workspace* workspace, Workspace::Part part,
                             std::size_t bytes) {
  if (workspace == nullptr) return allocate(exec, bytes);
  const char* space = Exec::memory_space::name();
  Workspace::Block& block = workspace->block(part);
  if (!block.fits(bytes, space, 0)) block = {allocate(exec, bytes), bytes, space, 0};
  return block.memory;
}

}  // namespace kiln::detail::device
