#pragma once

// What the int8 products of both architectures share. A task multiplies a tile of rows by a block's
// columns, 128 by 256, for one modulus and through the whole depth.

#include "blocks/tile_product/ring.cuh"
#include "cholesky/residues/steps.hpp"
#include "ptx/permute.cuh"

namespace kiln::cuda::residues {

inline constexpr int stages = 4;
inline constexpr int step_bytes = 32;  // The depth of an instruction.

// A stage has a tile of the rows, and then two of the columns.
struct Stages {
  alignas(1024) char data[stages][1 + block_tiles][tile_bytes];
  ptx::Barrier full[stages], empty[stages];

  __device__ void init(int readers) {
    for (ptx::Barrier& barrier : full) barrier.init(1);
    for (ptx::Barrier& barrier : empty) barrier.init(readers);
  }
};

struct Task {
  int which;  // Of the moduli.
  int block, half;
};

// All the tasks are as long, so those that run together stay in step and find each other's operands
// in L2. Sharing them by multicast was slower on an H100.
template <class Run>
__device__ __forceinline__ void for_each_task(const Scratch& scratch, const Panel& panel,
                                              const Run& run) {
  const int each = panel.blocks() * block_tiles;
  const int count = *scratch.moduli() * each;
  for (int number = blockIdx.x; number < count; number += gridDim.x)
    run(Task{number / each, number % each / block_tiles, number % block_tiles});
}

// For one thread.
inline __device__ void produce(Stages& ring, const Scratch& scratch, const Panel& panel) {
  PipelineState<stages> state;
  for_each_task(scratch, panel, [&](const Task& task) {
    const Panel::Block block = panel.block(task.block);
    for (int k = 0; k < panel.first; ++k, state.advance()) {
      auto& tiles = ring.data[state.stage];
      ptx::Barrier& full = ring.full[state.stage];
      ring.empty[state.stage].wait(state.parity ^ 1);
      full.arrive_expecting(sizeof(tiles));
      full.load_bytes(tiles[0], scratch.tile(task.which, block.row + task.half, k), tile_bytes);
      for (int half = 0; half < block_tiles; ++half)
        full.load_bytes(tiles[1 + half], scratch.tile(task.which, block.column + half, k),
                        tile_bytes);
    }
  });
}

// Stores the residues of a thread's sums, as the pieces from `first_piece` on of the thread that
// has this `place` in a tile.
template <int Count>
__device__ __forceinline__ void store_products(const int (&sums)[Count], const Scratch& scratch,
                                               const Task& task, int first_piece, int place) {
  const Reducer reduce(task.which);
  char* const to = scratch.product(task.block, task.half, task.which) + first_piece * piece_bytes +
                   place * share_bytes;
#pragma unroll
  for (int piece = 0; piece < Count / share_bytes; ++piece) {
    Pack<std::uint32_t, share_bytes / 4> share;
#pragma unroll
    for (int i = 0; i < share_bytes / 4; ++i) {
      const int* const four = sums + piece * share_bytes + 4 * i;
      share.at[i] =
          ptx::pack_bytes(reduce(four[0]), reduce(four[1]), reduce(four[2]), reduce(four[3]));
    }
    store_pack(reinterpret_cast<std::uint32_t*>(to + piece * piece_bytes), share);
  }
}

}  // namespace kiln::cuda::residues
