#pragma once

// What a table.cpp and its kernels' launchers are written with.

#include <climits>
#include <kiln/cuda/device.hpp>

// Passes a CUDA error up to the caller.
#define KILN_TRY(...)                                            \
  do {                                                           \
    if (const cudaError_t error_ = (__VA_ARGS__)) return error_; \
  } while (false)

namespace kiln::cuda {

using dispatch::Any;
using dispatch::Plan;

template <class Op>
using Row = dispatch::Row<Op, Queue>;

// The types of a row's functions, with which a table declares those of its .cu files.
template <class Op>
using Planner = Plan(Any<Op>, const Device&);
template <class Op>
using Launcher = cudaError_t(Any<Op>, const Plan&, const Queue&);

// What a row needs. Generic kernels are built for 8.0 with PTX, so they run on anything later. Code
// for sm_90a or sm_100a runs on that capability alone.
template <int Capability>
constexpr bool since(const Device& device) {
  return device.capability >= Capability;
}
template <int Capability>
constexpr bool exactly(const Device& device) {
  return device.capability == Capability;
}
// Those that run code for sm_100f. Older toolkits call 11.0 10.1.
constexpr bool in_family_100(const Device& device) {
  return device.capability / 10 == 10 && device.capability != 101;
}

// What a plan may ask of a device.
constexpr bool has_fast_fp64(const Device& device) {
  return device.capability == 80 || device.capability == 90 || device.capability == 100;
}
// Whether its tile products are those on wgmma or tcgen05. The others have those on mma.sync.
constexpr bool has_own_tiles(const Device& device) {
  return device.capability == 90 || in_family_100(device);
}
// Whether an H100's timings of the kernels that work in fp64 say anything about it.
constexpr bool is_like_h100(const Device& device) {
  return has_own_tiles(device) && has_fast_fp64(device);
}
// A block may have `most_shared_bytes`, and the generic kernels' machine code has bulk copies.
constexpr bool has_large_shared_memory(const Device& device) { return has_own_tiles(device); }

inline constexpr int most_shared_bytes = 227 * 1024;
inline constexpr int least_shared_bytes = 99 * 1024;

// What a block may have, from the CUDA Programming Guide.
constexpr int shared_limit(const Device& device) {
  if (device.capability == 80 || device.capability == 87) return 163 * 1024;
  return device.capability >= 90 && device.capability < 120 ? most_shared_bytes
                                                            : least_shared_bytes;
}

inline constexpr Index max_blocks = INT_MAX;

inline Plan too_large() { return Plan::decline("the problem is too large for one grid"); }

// Why a table whose last row is generic has none for a device.
template <class Op>
std::string_view too_old(Any<Op> /*problem*/) {
  return "the kernels need compute capability 8.0 or later";
}

// The plan's memory, or none if it asks for none.
inline cudaError_t borrow(const Plan& plan, const Queue& queue, std::shared_ptr<void>& memory,
                          Workspace::Part part = Workspace::Part::scratch) {
  if (plan.workspace_bytes() == 0) return cudaSuccess;
  return borrow(queue.stream, queue.workspace, part, plan.workspace_bytes(), memory);
}

}  // namespace kiln::cuda
