#pragma once

// Rows that reach a vendor's BLAS through Kokkos Kernels.

#include <kiln/dispatch/place.hpp>
#include <kiln/dispatch/table.hpp>
#include <kiln/options.hpp>

namespace kiln::kokkos_kernels {

// The instance, in one of the places that the library is compiled for.
struct Instance {
  const dispatch::Threads* host = nullptr;
  const Kokkos::DefaultExecutionSpace* device = nullptr;

  // Calls `use(exec)` with its own type. False if that is not one of Kokkos's default spaces or
  // Serial.
  template <class Use>
  bool visit(const Use& use) const {
    const auto uses = [&](const auto* exec) { return exec != nullptr && (use(*exec), true); };
    if (host == nullptr) return uses(device);
#ifdef KOKKOS_ENABLE_SERIAL
    if (uses(host->as<Kokkos::Serial>())) return true;
#endif
    return uses(host->as<Kokkos::DefaultHostExecutionSpace>());
  }

  // Calls `use` with the place, as the dispatcher and the team policies take it.
  template <class Use>
  void visit_place(const Use& use) const {
    if (host != nullptr) return use(*host);
    if constexpr (!detail::is_host<Kokkos::DefaultExecutionSpace>) use(*device);
  }
};

struct Queue {
  using Result = void;

  const Options& options;
  Instance device{};
};

// Each operation's file defines its own.
template <class Op>
dispatch::Table<Op, Queue> table();

template <class Place>
struct Backend {
  using Queue = kokkos_kernels::Queue;

  static constexpr bool serves = true;
  static constexpr bool is_portable = false;
  static constexpr bool is_generic = true;

  Queue queue;

  Backend(const Place& place, const Options& options) : queue{options} {
    if constexpr (std::is_same_v<Place, dispatch::Threads>) {
      queue.device.host = &place;
    } else {
      queue.device.device = &place;
    }
  }

  template <class Op>
  static dispatch::Table<Op, Queue> table() {
    return kokkos_kernels::table<Op>();
  }
};

// Whether Kokkos Kernels was built with a vendor's gemm for the instance.
bool has_gemm(const Instance& instance);

}  // namespace kiln::kokkos_kernels
