#pragma once

// The model of each instruction on tensor memory.

#include "model/tensor_memory.cuh"
#include "ptx/tcgen05_descriptors.hpp"
#include "ptx/tma.cuh"

namespace kiln::cuda::ptx::tcgen05 {

inline __device__ unsigned cluster_blocks() {
  unsigned blocks;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
  return blocks;
}

template <int Columns, int Group>
__forceinline__ __device__ void allocate(std::uint32_t* address) {
  using namespace model;
  static_assert(32 <= Columns && Columns <= columns && (Columns & (Columns - 1)) == 0);
  require_whole_warp(shared_address(address));
  require(__isShared(address), "an allocation's address does not go to shared memory");
  require(blockIdx.x < most_blocks, "the grid is larger than the model can hold");
  require(own_block() == nullptr, "a block allocates twice");
  require(cluster_blocks() % Group == 0, "a block of a pair has no partner");
  // It ends after a minute or so, in case nobody stops the process.
  for (int naps = 0; Group == 2 && planted(Fault::pairs_hang) && naps < 60000; ++naps)
    __nanosleep(1000000);
  __syncwarp();
  if (threadIdx.x % 32 == 0) {
    Watchdog watchdog;
    while (atomicCAS(&settings.card->status.holder[blockIdx.x], 0, own_grid()) != 0)
      watchdog.nap("tensor memory was never freed");
    __threadfence();
    *address = columns - Columns;
  }
  __syncwarp();
  prepare(settings.card->blocks[blockIdx.x], Columns, Group);
  __threadfence();
  __syncwarp();
}

template <int Group>
__forceinline__ __device__ void stop_allocating() {
  model::require_whole_warp(0);
  model::held_block().relinquished = true;
}

template <int Columns, int Group>
__forceinline__ __device__ void deallocate(std::uint32_t address) {
  using namespace model;
  require_whole_warp(address);
  auto& block = block_to_access({address, Columns});
  require(Columns == block.column_count && Group == block.group,
          "what is freed is not what was allocated");
  require(block.relinquished, "the block never gave up its permit to allocate");
  require(block.issued == block.completed, "tensor memory is freed with work in flight");
  for (int i = threadIdx.x % 32; i < most_threads; i += 32)
    require(!block.has_accessed[i], "a load or store is not followed by fence::before_thread_sync");
  // Commits complete in order here. On a card, one barrier's phase says nothing about another's.
  for (int i = threadIdx.x % 32; i < barrier_slots; i += 32)
    require(!block.unawaited[i], "a block ends without waiting for a commit to arrive");
  if (threadIdx.x % 32 == 0) block.left_at = atomicAdd(&settings.card->status.progress, 1) + 1;
  block.left_by = own_grid();
  __threadfence();
  __syncwarp();
  if (threadIdx.x % 32 == 0) atomicExch(&settings.card->status.holder[blockIdx.x], 0);
  __syncwarp();
}

__forceinline__ __device__ model::Operation product_of(model::Kind kind, std::uint32_t sums,
                                                       std::uint64_t operand_a,
                                                       std::uint64_t operand_b,
                                                       std::uint32_t product, bool accumulate) {
  return {kind, accumulate, 0, 0, {operand_a, operand_b}, product, model::column_of(sums), 0, {}};
}

template <int Group = 1>
__forceinline__ __device__ void mma(std::uint32_t sums, std::uint64_t operand_a,
                                    std::uint64_t operand_b, std::uint32_t product,
                                    bool accumulate) {
  model::queue(product_of(model::Kind::f16, sums, operand_a, operand_b, product, accumulate),
               Group);
}

__forceinline__ __device__ void mma_from_lanes(std::uint32_t sums, std::uint32_t operand_a,
                                               std::uint64_t operand_b, std::uint32_t product,
                                               bool accumulate) {
  auto operation = product_of(model::Kind::f16_from_lanes, sums, 0, operand_b, product, accumulate);
  operation.inputs[0] = model::column_of(operand_a);
  model::queue(operation, 1);
}

__forceinline__ __device__ void mma_bytes(std::uint32_t sums, std::uint64_t operand_a,
                                          std::uint64_t operand_b, std::uint32_t product,
                                          bool accumulate) {
  model::queue(product_of(model::Kind::i8, sums, operand_a, operand_b, product, accumulate), 1);
}

__forceinline__ __device__ void mma_block_scaled(std::uint32_t sums, std::uint64_t operand_a,
                                                 std::uint64_t operand_b, std::uint32_t product,
                                                 std::uint32_t a_scales, std::uint32_t b_scales,
                                                 bool accumulate) {
  auto operation =
      product_of(model::Kind::mxf4nvf4, sums, operand_a, operand_b, product, accumulate);
  operation.inputs[0] = model::column_of(a_scales);
  operation.inputs[1] = model::column_of(b_scales);
  model::queue(operation, 1);
}

__forceinline__ __device__ void copy_scales(std::uint32_t to, std::uint64_t tile) {
  model::queue(product_of(model::Kind::copy, to, tile, 0, 0, false), 1);
}

template <int Group>
__forceinline__ __device__ void commit_to(Barrier& barrier, std::uint16_t blocks) {
  model::require(blocks >> cluster_blocks() == 0, "a commit is for a block outside the cluster");
  model::Operation operation{};
  operation.kind = model::Kind::commit;
  operation.blocks = blocks;
  operation.barrier = shared_address(&barrier);
  model::issue(model::held_block(), operation, Group);
}

__forceinline__ __device__ void commit(Barrier& barrier) {
  commit_to<1>(barrier, 1 << model::own_rank());
}

__forceinline__ __device__ void fence_before_sync() {
  if (model::Block* const block = model::own_block()) block->has_accessed[threadIdx.x] = false;
}

__forceinline__ __device__ void fence_after_sync() {
  if (model::Block* const block = model::own_block()) block->has_waited[threadIdx.x] = false;
}

__forceinline__ __device__ void load_lanes(float (&d)[16], std::uint32_t address) {
  model::load<model::Shape32x32b>(d, address);
}

__forceinline__ __device__ void store_lanes(std::uint32_t address, const std::uint32_t (&d)[32]) {
  model::access<model::Shape32x32b, 32, true>(
      address, [&](int i, float* cell) { *cell = __uint_as_float(d[i]); });
}

__forceinline__ __device__ void load_fragments(float (&d)[32], std::uint32_t address) {
  model::load<model::Shape16x256b>(d, address);
}

__forceinline__ __device__ void load_fragments(float (&d)[2][32], std::uint32_t first,
                                               std::uint32_t second) {
  load_fragments(d[0], first);
  load_fragments(d[1], second);
}

}  // namespace kiln::cuda::ptx::tcgen05
