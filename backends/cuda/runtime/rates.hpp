#pragma once

// What the selectors for the kernels on mma.sync know of a device. These are NVIDIA's published
// peaks for a data centre's card of each capability, per multiprocessor and cycle. None is
// measured.

#include "runtime/table.hpp"

namespace kiln::cuda {

struct Rates {
  double halves;   // Multiply-adds on the tensor cores, summed in fp32. GeForce cards have half.
  double doubles;  // Multiply-adds.
  double dram_bytes;
};

constexpr Rates published_rates(const Device& device) {
  if (device.capability == 86) return {512, 2, 4.8};      // A40
  if (device.capability == 89) return {512, 2, 2.4};      // L40S
  if (device.capability == 103) return {1024, 2, 28};     // B300
  if (device.capability >= 120) return {512, 2, 3.6};     // RTX PRO 6000
  return {1024, has_fast_fp64(device) ? 64.0 : 2.0, 10};  // A100
}

// Whether the six products of bfloat16 words keep up with a vendor's GEMM on the fp32 units.
constexpr bool has_fast_words(const Device& device) {
  return published_rates(device).halves >= 1024;
}

inline constexpr double cycles_per_microsecond = 1500;

// The same on all of them.
inline constexpr double shared_bytes_per_cycle = 128;
inline constexpr double l2_bytes_per_cycle = 32;  // Half of the peak, which an A100 alone has.

}  // namespace kiln::cuda
