#pragma once

// Unknowns go from block to block through a mailbox in scratch memory that starts as bytes of 0xFF.
// No published value looks like that, so each value is its own flag, and a hand-over takes one trip
// to the L2 cache where a fence and a flag would take three.

#include "ptx/load.cuh"

namespace kiln::cuda {

inline __device__ bool is_blank(double value) { return __double2hiint(value) == -1; }

// What to publish for a value.
inline __device__ double unless_blank(double value) { return is_blank(value) ? nan("") : value; }

}  // namespace kiln::cuda
