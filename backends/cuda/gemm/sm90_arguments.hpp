#pragma once

// What the host prepares for the Hopper GEMM kernel.

#include "gemm/schedule.hpp"
#include "gemm/tensor_map.hpp"

namespace kiln::cuda::sm90 {

inline constexpr int line_bytes = 128;
inline constexpr int square_bytes = slab_rows * line_bytes;
inline constexpr int barrier_bytes = 1024;  // This keeps the stages aligned for the swizzle.
inline constexpr int most_stages = 32;

// An operand, as (rows, k).
struct Source {
  // TMA is slow to fill lines past the edge with zeros, so the last tile has a box of its own
  // height. The stage's other lines hold anything, and reach only sums that are not stored.
  CUtensorMap whole, edge;
  int rows;
  bool across;     // Its lines run across the rows.
  bool read_once;  // L2 need not keep it.
  int to_partner;  // The bit of the rank in which two blocks that share it differ, or 0.
  int ahead;       // Steps to prefetch while the kernel before this one finishes.
  // A small operand is prefetched whole instead.
  const char* memory;
  unsigned bytes_to_prefetch;
};

struct Destination {
  CUtensorMap map;
  void* data;
  Index stride[2];
  Index split_stride;
  float alpha, beta;
  bool is_float;
  // Tiles that end within this many rows and columns leave by TMA. It writes whole pieces of 16
  // bytes, even where a line ends inside one.
  int tma_extent[2];
  bool transposed;  // The map's lines are columns.
  bool in_pairs;    // Two neighbouring columns can go in one store.
};

// Shared memory holds the barriers, the stages, and each warpgroup's buffers for the output.
struct Pipeline {
  int left_bytes, stage_bytes;
  int stages, buffers;
  // Release a stage before starting on the next, at the price of a gap in the products.
  bool eager;

  KILN_FUNCTION int buffer_offset(int group) const {
    return barrier_bytes + stages * stage_bytes + group * buffers * square_bytes;
  }
};

struct GemmArguments {
  Source sources[2];  // Left and right.
  Destination out;
  GemmSchedule schedule;
  Pipeline pipeline;

  KILN_FUNCTION int rows() const { return sources[0].rows; }
  KILN_FUNCTION int columns() const { return sources[1].rows; }
};

using GemmKernel = void (*)(GemmArguments);

template <class In>
GemmKernel gemm_kernel_for(int config);

}  // namespace kiln::cuda::sm90
