#pragma once

// The rules for a block's tensor memory, and for what is issued on it (PTX ISA 9.7.16.5 to .12).

#include "model/queue.cuh"

namespace kiln::model {

__forceinline__ __device__ Block& held_block() {
  Block* const block = own_block();
  require(block != nullptr, "the block holds no tensor memory");
  return *block;
}

struct Columns {
  unsigned first, count;

  // Calls `visit` with the entry of each group of them.
  template <class Visit>
  __forceinline__ __device__ void for_each_in(volatile unsigned* groups, const Visit& visit) const {
#pragma unroll 1
    for (unsigned i = first / column_group; i * column_group < first + count; ++i) visit(groups[i]);
  }
};

__forceinline__ __device__ Block& block_to_access(Columns span) {
  Block& block = held_block();
  require(span.first >= block.first_column &&
              span.first + span.count <= block.first_column + block.column_count,
          "columns lie outside the allocation");
  require(!block.has_waited[threadIdx.x], "a wait is not followed by fence::after_thread_sync");
  return block;
}

__forceinline__ __device__ void require_complete(const Block& leader, volatile unsigned* groups,
                                                 Columns span, const char* rule) {
  span.for_each_in(groups, [&](unsigned number) { require(number <= leader.completed, rule); });
}

// Calls `use(register, cell)` for a warp's load or store.
template <class Shape, int Registers, bool Stores, class Use>
__forceinline__ __device__ void access(std::uint32_t address, const Use& use) {
  const unsigned lane = field(address, 16, 31);
  const Columns span{field(address, 0, 15), Registers * 32 / Shape::lanes};
  require_whole_warp(address);
  require(lane % Shape::lanes == 0 && lane / 32 == threadIdx.x / 32 % 4,
          "a warp reaches for lanes outside its quarter");
  Block& block = block_to_access(span);
  Block& leader = leader_of(block);
  require_complete(leader, leader.last_writer, span, "an access overlaps a product in flight");
  if (Stores) require_complete(leader, leader.last_reader, span, "a store overlaps a product's A");
#pragma unroll
  for (int i = 0; i < Registers; ++i) {
    const Cell cell = Shape::cell(threadIdx.x % 32, i);
    use(i, &block.cell[lane + cell.lane][span.first + cell.column]);
  }
  block.has_accessed[threadIdx.x] = true;
}

// The other block of a pair may have written the cells.
template <class Shape, int Registers>
__forceinline__ __device__ void load(float (&d)[Registers], std::uint32_t address) {
  access<Shape, Registers, false>(address, [&](int i, const float* cell) { d[i] = __ldcg(cell); });
}

// For the whole allocating warp. The base is 0 only where it must be, and every cell is NaN.
__forceinline__ __device__ void prepare(Block& block, unsigned count, unsigned group) {
  block.warp = threadIdx.x / 32;
  block.issuer = most_threads;
  block.allocated_at = atomicAdd(&settings.card->status.progress, 0);
  block.group = group;
  block.first_column = columns - count;
  block.column_count = count;
  block.relinquished = false;
  block.issued = 0;
  block.completed = 0;
  for (int i = threadIdx.x % 32; i < lanes * columns; i += 32) {
    if (i < columns / column_group) block.last_writer[i] = block.last_reader[i] = 0;
    if (i < most_threads) block.has_waited[i] = block.has_accessed[i] = false;
    if (i < barrier_slots) block.unawaited[i] = false;
    block.cell[i / columns][i % columns] = NAN;
  }
}

__forceinline__ __device__ std::uint16_t column_of(std::uint32_t address) {
  require(field(address, 16, 31) == 0 && address % column_group == 0,
          "an operand does not start at lane 0 and a multiple of 4 columns");
  return field(address, 0, 15);
}

// Issues a product or a copy, and notes the columns that it writes and reads.
static __noinline__ __device__ void queue(Operation operation, unsigned group) {
  const Instruction instruction{operation.instruction, operation.kind, group};
  const bool copies = operation.kind == Kind::copy;
  const char* flaw = copies ? nullptr : instruction.flaw();
  if (flaw == nullptr && operation.kind != Kind::f16_from_lanes)
    flaw = matrix_of(operation, 0).flaw();
  if (flaw == nullptr && !copies) flaw = matrix_of(operation, 1).flaw();
  require(flaw == nullptr, flaw);
  const Columns written{operation.column, copies ? 4 : instruction.n()};
  Block& block = block_to_access(written);
  // The ISA orders a copy before a later product, but not after an earlier one.
  require_complete(block, block.last_reader, written,
                   "columns are written while a product reads them");
  const unsigned number = issue(block, operation, group);
  block.queue[(number - 1) % queue_depth].fingerprint = fingerprint(operation, group, 0, 1);
  written.for_each_in(block.last_writer, [&](volatile unsigned& last) { last = number; });
  const auto reads = [&](Columns span) {
    span.for_each_in(block_to_access(span).last_reader,
                     [&](volatile unsigned& last) { last = number; });
  };
  if (operation.kind == Kind::f16_from_lanes) reads({operation.inputs[0], 8});
  if (operation.kind != Kind::mxf4nvf4) return;
  reads({operation.inputs[0], lanes / 32});
  reads({operation.inputs[1], (instruction.n() + 31) / 32});
}

}  // namespace kiln::model
