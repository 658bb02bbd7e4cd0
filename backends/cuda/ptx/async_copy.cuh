#pragma once

// A thread's asynchronous copies into shared memory, `cp.async` (sm_80 and later). They complete
// with `__pipeline_wait_prior`, or on a `Barrier`.

namespace kiln::cuda::ptx {

// Fills 4, 8 or 16 aligned bytes. The first `read` of them are copied, and the rest are zeros.
template <int Bytes>
__device__ void copy_async(void* to, const void* from, int read) {
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(from), "r"(read)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared), "l"(from),
                 "n"(Bytes), "r"(read)
                 : "memory");
  }
}

// A whole word, to an address in shared memory. It takes fewer instructions.
inline __device__ void copy_async_word(unsigned to, const void* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
}

// The same for 16 bytes, which bypass L1.
inline __device__ void copy_async_unit(unsigned to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

// 16 bytes of a stream along which L2 should read ahead, to an address in shared memory.
inline __device__ void copy_async_ahead(unsigned to, const void* from) {
  asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(to), "l"(from)
               : "memory");
}

// Without a branch.
inline __device__ void copy_async_ahead_if(bool wanted, unsigned to, const void* from) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global.L2::256B [%0], [%1], 16; "
      "}" ::"r"(to),
      "l"(from), "r"(int{wanted})
      : "memory");
}

inline __device__ void copy_async_ahead(unsigned to, const void* from, int read) {
  asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
               "r"(read)
               : "memory");
}

}  // namespace kiln::cuda::ptx
