#pragma once

// The queue of a block's operations. They complete as late as they can: when the warp that issued
// them is stuck at a barrier, it works through them itself, up to the next commit.

#include "model/tensor_core.cuh"
#include "ptx/mbarrier.cuh"

namespace kiln::model {

__forceinline__ __device__ unsigned long long own_grid() {
  unsigned long long grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  return grid + 1;
}

__forceinline__ __device__ bool holds_memory(unsigned block) {
  const volatile unsigned long long* const holders = settings.card->status.holder;
  return block < most_blocks && holders[block] == own_grid();
}

// Null unless this block holds tensor memory.
__forceinline__ __device__ Block* own_block() {
  return holds_memory(blockIdx.x) ? &settings.card->blocks[blockIdx.x] : nullptr;
}

// The block whose queue has the work on this one's memory.
__forceinline__ __device__ Block& leader_of(const Block& block) {
  return settings.card->blocks[blockIdx.x & ~(block.group - 1)];
}

__forceinline__ __device__ volatile bool& unawaited(Block& block, unsigned barrier) {
  return block.unawaited[barrier / sizeof(std::uint64_t) % barrier_slots];
}

// The products here are so slow that operands land long before their turn. So a pair's odd block
// falls behind whenever nothing is in flight, and the even one has something to wait for.
__forceinline__ __device__ void lag_if_odd(const Block& block) {
  const Block& leader = leader_of(block);
  if (&leader != &block && leader.issued == leader.completed) __nanosleep(400000);
}

// Returns the operation's number.
__forceinline__ __device__ unsigned issue(Block& block, const Operation& operation,
                                          unsigned group) {
  require(group == block.group, "a kernel's instructions differ in their cta_group");
  require(&leader_of(block) == &block, "the odd block of a pair issues");
  atomicCAS(&block.issuer, most_threads, threadIdx.x);
  require(atomicAdd(&block.issuer, 0) == threadIdx.x, "two threads issue products or commits");
  require(threadIdx.x / 32 == block.warp, "only the allocating warp can issue in the model");
  const unsigned before = block.issued;
  require(before - block.completed < queue_depth, "more is in flight than the model can hold");
  block.queue[before % queue_depth] = operation;
  block.issued = before + 1;
  return before + 1;
}

// The arrivals are real, in this block and in the others of its cluster.
__forceinline__ __device__ void arrive(const Operation& commit) {
#pragma unroll 1
  for (unsigned rank = 0; commit.blocks >> rank != 0; ++rank) {
    if ((commit.blocks >> rank & 1) == 0) continue;
    Block& block = settings.card->blocks[blockIdx.x - own_rank() + rank];
    require(block.left_by != own_grid() || block.left_at <= own_block()->allocated_at,
            "a commit arrives at a block that has left");
    unawaited(block, commit.barrier) = true;
    if (rank == own_rank()) {
      cuda::ptx::mbarrier_arrive(
          static_cast<std::uint64_t*>(__cvta_shared_to_generic(commit.barrier)));
    } else {
      __threadfence();
      asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(
                       address_in(rank, commit.barrier))
                   : "memory");
    }
  }
}

// For the whole allocating warp.
static __noinline__ __device__ void complete_up_to_a_commit(Block& block) {
  __syncwarp();
  const unsigned end = block.issued;
  bool committed = false;
  for (unsigned next = block.completed; next != end && !committed; ++next) {
    const Operation operation = block.queue[next % queue_depth];
    committed = operation.kind == Kind::commit;
    if (!committed) {
      require(block.group == 1 || holds_memory(blockIdx.x + 1),
              "a block has left with its pair's product in flight");
      require(__reduce_add_sync(whole_warp, fingerprint(operation, block.group, threadIdx.x % 32,
                                                        32)) == operation.fingerprint,
              "an operand changed while a product was in flight");
      operation.kind == Kind::copy ? copy(operation) : multiply(operation, block.group);
      if (block.group == 2) __threadfence();
    }
    __syncwarp();
    if (threadIdx.x % 32 == 0) {
      block.completed = next + 1;
      atomicAdd(&settings.card->status.progress, 1);
      if (committed) arrive(operation);
    }
    __syncwarp();
  }
}

}  // namespace kiln::model
