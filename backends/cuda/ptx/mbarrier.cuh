#pragma once

// The mbarrier instructions that sm_80 has too.

#include <cstdint>

namespace kiln::cuda::ptx {

inline __device__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

inline __device__ void mbarrier_arrive(std::uint64_t* barrier) {
  [[maybe_unused]] std::uint64_t state;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];"
               : "=l"(state)
               : "r"(shared_address(barrier))
               : "memory");
}

// Whether the phase with this parity has ended. `Suspends` lets the thread sleep for a while first
// (sm_90 and later).
template <bool Suspends>
__device__ bool has_phase_ended(std::uint64_t* barrier, std::uint32_t parity) {
  std::uint32_t ended;
#define KILN_TEST_PHASE(wait)                                            \
  asm volatile("{ .reg .pred p; mbarrier." wait                          \
               ".parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }" \
               : "=r"(ended)                                             \
               : "r"(shared_address(barrier)), "r"(parity)               \
               : "memory")
  if constexpr (Suspends) {
    KILN_TEST_PHASE("try_wait");
  } else {
    KILN_TEST_PHASE("test_wait");
  }
#undef KILN_TEST_PHASE
  return ended != 0;
}

}  // namespace kiln::cuda::ptx
