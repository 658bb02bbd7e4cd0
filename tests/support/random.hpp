#pragma once

// Random numbers as a function of a seed and a position, for the host and the GPU.

#include <cmath>
#include <cstdint>
#include <kiln/base/function.hpp>

namespace kiln::support {

// SplitMix64's output function.
KILN_FUNCTION std::uint64_t random_bits(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t z = (seed * 0x100000001B3 + position + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

// In (0, 1).
KILN_FUNCTION double random_uniform(std::uint64_t seed, std::uint64_t position) {
  return (static_cast<double>(random_bits(seed, position) >> 12) + 0.5) * 0x1p-52;
}

KILN_FUNCTION double random_normal(std::uint64_t seed, std::uint64_t position) {
  constexpr double two_pi = 6.283185307179586;
  return ::sqrt(-2 * ::log(random_uniform(seed, 2 * position))) *
         ::cos(two_pi * random_uniform(seed, 2 * position + 1));
}

}  // namespace kiln::support
