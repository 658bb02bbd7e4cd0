#pragma once

// The host backend: drivers that share an operation among threads, and SIMD microkernels for each
// instruction set. It needs no Kokkos. Its kernels count as portable, and have the names of the
// team policies that they stand in for.

#include <kiln/dispatch/table.hpp>
#include <kiln/dispatch/threads.hpp>
#include <kiln/options.hpp>

namespace kiln::host {

// The instruction set that `wanted` comes to on this processor. Throws std::invalid_argument if
// that depends on KILN_HOST_SIMD and it names none.
Simd resolve(Simd wanted);

std::string_view name_of(Simd simd);

// The block size of a large factorisation: a multiple of every panel and strip of the microkernels.
inline constexpr Index block_order = 240;

struct Device {
  int threads;
  Simd simd;
};

struct Queue {
  using Result = void;

  const dispatch::Threads& threads;
  Workspace* workspace;
  Device device;
};

template <class Op>
using Table = dispatch::Table<Op, Queue>;

// Each operation's table.cpp defines its own.
template <class Op>
Table<Op> table();

struct Backend {
  using Queue = host::Queue;

  static constexpr bool serves = true;
  static constexpr bool is_portable = true;
  static constexpr bool is_generic = true;

  Queue queue;

  Backend(const dispatch::Threads& threads, const Options& options)
      : queue{threads, options.workspace, {threads.count(), resolve(options.simd)}} {}

  template <class Op>
  static Table<Op> table() {
    return host::table<Op>();
  }
};

}  // namespace kiln::host
