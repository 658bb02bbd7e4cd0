#pragma once

namespace kiln {

/// The inner loops that the portable path calls on a host. A processor that lacks the instructions
/// takes the next form down.
enum class Simd {
  automatic,  ///< What KILN_HOST_SIMD names, or else the widest that the processor has.
  avx512,
  avx2,
  plain,  ///< Without intrinsics, for any processor.
  none,   ///< No loops: the host runs the teams that a GPU would. Slow; for checking portability.
};

}  // namespace kiln
