#pragma once

// The model of tensor memory and its instructions (PTX ISA 9.7.16.5 to .12).

#include "model/tensor_core.cuh"
#include "ptx/tcgen05_descriptors.hpp"
#include "ptx/tma.cuh"

namespace kiln::model {

__forceinline__ __device__ Block& held_block() {
  Block* const block = own_block();
  require(block != nullptr, "the block holds no tensor memory");
  return *block;
}

__forceinline__ __device__ Block& block_to_access(unsigned column, unsigned count) {
  Block& block = held_block();
  require(column >= block.first_column && column + count <= block.first_column + block.column_count,
          "columns lie outside the allocation");
  require(!block.has_waited[threadIdx.x], "a wait is not followed by fence::after_thread_sync");
  return block;
}

template <class Shape, int Registers>
__forceinline__ __device__ void load(float (&d)[Registers], std::uint32_t address) {
  constexpr unsigned count = Registers * 32 / Shape::lanes;
  const unsigned lane = field(address, 16, 31);
  const unsigned column = field(address, 0, 15);
  require_whole_warp(address);
  require(lane % Shape::lanes == 0 && lane / 32 == threadIdx.x / 32 % 4,
          "a warp loads from lanes outside its quarter");
  Block& block = block_to_access(column, count);
#pragma unroll 1
  for (unsigned i = column / column_group; i * column_group < column + count; ++i)
    require(block.last_writer[i] <= block.completed, "a load overlaps a product in flight");
#pragma unroll
  for (int i = 0; i < Registers; ++i) {
    const Cell cell = Shape::cell(threadIdx.x % 32, i);
    d[i] = block.cell[lane + cell.lane][column + cell.column];
  }
  block.has_loaded[threadIdx.x] = true;
}

// For the whole allocating warp. The base is 0 only where it must be, and every cell is NaN.
__forceinline__ __device__ void prepare(Block& block, unsigned count) {
  block.warp = threadIdx.x / 32;
  block.issuer = most_threads;
  block.first_column = columns - count;
  block.column_count = count;
  block.relinquished = false;
  block.issued = 0;
  block.completed = 0;
  for (int i = threadIdx.x % 32; i < lanes * columns; i += 32) {
    if (i < columns / column_group) block.last_writer[i] = 0;
    if (i < most_threads) block.has_waited[i] = block.has_loaded[i] = false;
    if (i < barrier_slots) block.unawaited[i] = false;
    block.cell[i / columns][i % columns] = NAN;
  }
}

__forceinline__ __device__ void queue_product(std::uint32_t sums, std::uint64_t operand_a,
                                              std::uint64_t operand_b, std::uint32_t product,
                                              bool accumulate, bool of_bytes) {
  Operation operation{nullptr, {operand_a, operand_b}, product, field(sums, 0, 15), 0, accumulate,
                      of_bytes};
  const Instruction instruction{product, of_bytes};
  const char* flaw = instruction.flaw();
  if (flaw == nullptr) flaw = matrix_of(operation, 0).flaw();
  if (flaw == nullptr) flaw = matrix_of(operation, 1).flaw();
  require(flaw == nullptr, flaw);
  require(field(sums, 16, 31) == 0 && sums % column_group == 0,
          "sums do not start at lane 0 and a multiple of 8 columns");
  auto& block = block_to_access(operation.column, instruction.n());
  operation.fingerprint = fingerprint(operation, 0, 1);
  const unsigned number = issue(block, operation);
#pragma unroll 1
  for (unsigned i = 0; i < instruction.n(); i += column_group)
    block.last_writer[(operation.column + i) / column_group] = number;
}

}  // namespace kiln::model

namespace kiln::cuda::ptx::tcgen05 {

template <int Columns>
__forceinline__ __device__ void allocate(std::uint32_t* address) {
  using namespace model;
  static_assert(32 <= Columns && Columns <= columns && (Columns & (Columns - 1)) == 0);
  require_whole_warp(shared_address(address));
  require(__isShared(address), "an allocation's address does not go to shared memory");
  require(blockIdx.x < most_blocks, "the grid is larger than the model can hold");
  require(own_block() == nullptr, "a block allocates twice");
  __syncwarp();
  if (threadIdx.x % 32 == 0) {
    Watchdog watchdog;
    while (atomicCAS(&settings.card->status.holder[blockIdx.x], 0, own_grid()) != 0)
      watchdog.nap("tensor memory was never freed");
    __threadfence();
    *address = columns - Columns;
  }
  __syncwarp();
  prepare(settings.card->blocks[blockIdx.x], Columns);
  __threadfence();
  __syncwarp();
}

__forceinline__ __device__ void stop_allocating() {
  model::require_whole_warp(0);
  model::held_block().relinquished = true;
}

template <int Columns>
__forceinline__ __device__ void deallocate(std::uint32_t address) {
  using namespace model;
  require_whole_warp(address);
  auto& block = block_to_access(address, Columns);
  require(Columns == block.column_count, "what is freed is not what was allocated");
  require(block.relinquished, "the block never gave up its permit to allocate");
  require(block.issued == block.completed, "tensor memory is freed with work in flight");
  for (int i = threadIdx.x % 32; i < most_threads; i += 32)
    require(!block.has_loaded[i], "a load is not followed by fence::before_thread_sync");
  // Commits complete in order here. On a card, one barrier's phase says nothing about another's.
  for (int i = threadIdx.x % 32; i < barrier_slots; i += 32)
    require(!block.unawaited[i], "a block ends without waiting for a commit to arrive");
  __threadfence();
  __syncwarp();
  if (threadIdx.x % 32 == 0) atomicExch(&settings.card->status.holder[blockIdx.x], 0);
  __syncwarp();
}

__forceinline__ __device__ void mma(std::uint32_t sums, std::uint64_t operand_a,
                                    std::uint64_t operand_b, std::uint32_t product,
                                    bool accumulate) {
  model::queue_product(sums, operand_a, operand_b, product, accumulate, false);
}

__forceinline__ __device__ void mma_bytes(std::uint32_t sums, std::uint64_t operand_a,
                                          std::uint64_t operand_b, std::uint32_t product,
                                          bool accumulate) {
  model::queue_product(sums, operand_a, operand_b, product, accumulate, true);
}

__forceinline__ __device__ void commit(Barrier& barrier) {
  model::Operation operation{};
  operation.barrier = reinterpret_cast<std::uint64_t*>(&barrier);
  model::issue(model::held_block(), operation);
}

__forceinline__ __device__ void fence_before_sync() {
  if (model::Block* const block = model::own_block()) block->has_loaded[threadIdx.x] = false;
}

__forceinline__ __device__ void fence_after_sync() {
  if (model::Block* const block = model::own_block()) block->has_waited[threadIdx.x] = false;
}

__forceinline__ __device__ void load_lanes(float (&d)[16], std::uint32_t address) {
  model::load<model::Shape32x32b>(d, address);
}

__forceinline__ __device__ void load_fragments(float (&d)[32], std::uint32_t address) {
  model::load<model::Shape16x256b>(d, address);
}

}  // namespace kiln::cuda::ptx::tcgen05
