#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/place.hpp>
#include <kiln/options.hpp>

namespace kiln::detail {

// Calls `write(result)` with a View of rank 0, waits for `exec` alone, and returns what it holds.
template <class Value, class Exec, class Write>
Value returned(const char* function, const Exec& exec, const Options& options, const Write& write) {
  using Result = Kokkos::View<Value, typename Exec::memory_space, Kokkos::MemoryUnmanaged>;
  Value value{};
  std::shared_ptr<void> memory;
  if constexpr (is_host<Exec>) {
    write(Result(&value));
  } else {
    memory = dispatch::borrow(exec, options.workspace, Workspace::Part::result, sizeof(Value));
    const Result result(static_cast<Value*>(memory.get()));
    write(result);
    Kokkos::deep_copy(exec, Kokkos::View<Value, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&value),
                      result);
  }
  fence(exec, function);
  return value;
}

}  // namespace kiln::detail
