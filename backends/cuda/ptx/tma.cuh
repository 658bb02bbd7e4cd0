#pragma once

// Bulk and tensor copies to and from shared memory, and the barriers that they complete on (sm_90
// and later). Plain arrivals and waits also work on sm_80.

#include <cuda.h>

#include "ptx/mbarrier.cuh"
#include "ptx/phase.cuh"

namespace kiln::cuda::ptx {

// Where a box starts in the matrix that a tensor map describes.
struct Box {
  const CUtensorMap* map;
  int element, line;
};

// For data that is read once. The copies take no hint otherwise: even a neutral one slowed the
// loads of data that several multiprocessors read.
inline __device__ std::uint64_t evict_first() {
  std::uint64_t policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  return policy;
}

class Barrier {
 public:
  __device__ void init(std::uint32_t arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&state_)), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() { mbarrier_arrive(&state_); }
  __device__ void arrive(std::uint32_t count) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0], %1;" ::"r"(shared_address(&state_)),
                 "r"(count)
                 : "memory");
  }

  __device__ void arrive_expecting(std::uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(&state_)),
                 "r"(bytes)
                 : "memory");
  }

  // Arrives once this thread's calls of `copy_async` are complete.
  __device__ void arrive_after_copies() {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(&state_))
                 : "memory");
  }

  __device__ void wait(std::uint32_t parity) { wait_for_phase(&state_, parity); }
  __device__ bool has_ended(std::uint32_t parity) {
    return has_phase_ended<false>(&state_, parity);
  }

  // Arrives at this barrier's twin in a block of the cluster, and orders no accesses across blocks.
  // The test is inside, because a branch would keep the caller's loop out of uniform registers.
  __device__ void arrive_in(unsigned block, bool wanted) {
    asm volatile(
        "{ .reg .pred p; .reg .b32 twin; setp.ne.b32 p, %2, 0;\n"
        "mapa.shared::cluster.u32 twin, %0, %1;\n"
        "@p mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(shared_address(&state_)),
        "r"(block), "r"(int{wanted})
        : "memory");
  }

  // Stores 16 bytes at the twin of `to` in a block of the cluster, which this barrier's twin there
  // counts (st.async).
  __device__ void store_in(unsigned block, void* to, const float (&values)[4]) {
    asm volatile(
        "{ .reg .b32 to, twin; mapa.shared::cluster.u32 to, %0, %2;\n"
        "mapa.shared::cluster.u32 twin, %1, %2;\n"
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], {%3, %4, %5, %6}, "
        "[twin]; }" ::"r"(shared_address(to)),
        "r"(shared_address(&state_)), "r"(block), "f"(values[0]), "f"(values[1]), "f"(values[2]),
        "f"(values[3])
        : "memory");
  }

  // With `Shared`, all the blocks of the cluster in the mask `blocks` receive the box.
  template <bool ReadOnce, bool Shared>
  __device__ void load_box(std::uint32_t to, const Box& box, std::uint16_t blocks) {
#define KILN_LOAD_BOX(modifiers, operands)                                                      \
  asm volatile(                                                                                 \
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" modifiers   \
      " [%0], [%1, {%2, %3}], [%4]" operands ";" ::"r"(to),                                     \
      "l"(box.map), "r"(box.element), "r"(box.line), "r"(shared_address(&state_)), "h"(blocks), \
      "l"(evict_first())                                                                        \
      : "memory")
    if constexpr (Shared && ReadOnce) {
      KILN_LOAD_BOX(".multicast::cluster.L2::cache_hint", ", %5, %6");
    } else if constexpr (Shared) {
      KILN_LOAD_BOX(".multicast::cluster", ", %5");
    } else if constexpr (ReadOnce) {
      KILN_LOAD_BOX(".L2::cache_hint", ", %6");
    } else {
      KILN_LOAD_BOX("", "");
    }
#undef KILN_LOAD_BOX
  }

  // Addresses and the size are multiples of 16.
  __device__ void load_bytes(void* to, const void* from, std::uint32_t bytes) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(shared_address(to)),
        "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(&state_))
        : "memory");
  }

  // The same for bytes that L2 should drop first.
  __device__ void load_bytes_once(void* to, const void* from, std::uint32_t bytes) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
        "[%0], [%1], %2, [%3], %4;" ::"r"(shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(&state_)), "l"(evict_first())
        : "memory");
  }

 private:
  std::uint64_t state_;
};

inline __device__ void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Brings a box into L2, where later stores still reach it.
inline __device__ void prefetch_box(const Box& box) {
  asm volatile(
      "cp.async.bulk.prefetch.tensor.2d.L2.global.L2::cache_hint [%0, {%1, %2}], %3;" ::"l"(
          box.map),
      "r"(box.element), "r"(box.line), "l"(evict_first())
      : "memory");
}

// Every thread that wrote part of a box calls this before the barrier that precedes `store_box`.
inline __device__ void publish_shared() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Every thread that read a buffer with ordinary loads calls this before it lets a copy refill it.
// An arrival at a barrier does not wait for those loads, and the copy can overtake them.
inline __device__ void fence_before_refill() { publish_shared(); }

inline __device__ void store_box(const Box& box, std::uint32_t from) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(box.map),
      "r"(box.element), "r"(box.line), "r"(from)
      : "memory");
  asm volatile("cp.async.bulk.commit_group;");
}

// Waits until this thread's stores, but for the `Latest`, have read their shared memory.
template <int Latest = 0>
__device__ void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Latest) : "memory");
}

// Makes initialised barriers visible to the copy engine.
inline __device__ void publish_barriers() { publish_shared(); }

// The same for a whole cluster, whose blocks then meet. It is cheaper: it orders nothing else.
inline __device__ void publish_barriers_to_cluster() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

inline __device__ unsigned cluster_rank() {
  unsigned rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

// Every thread of the cluster arrives, and then either exits or waits for them all. Racecheck
// deadlocks on a thread that does neither. Under synccheck an arrival waits for the rest of its
// block, so no other barrier may lie between two warps' arrivals.
inline __device__ void arrive_at_cluster() { asm volatile("barrier.cluster.arrive.relaxed;"); }
inline __device__ void wait_for_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Makes ordinary stores to global memory, once this thread has acquired them, visible to its
// copies.
inline __device__ void fence_before_copy() {
  asm volatile("fence.proxy.async.global;" ::: "memory");
}

}  // namespace kiln::cuda::ptx
