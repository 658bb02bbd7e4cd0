#pragma once

// A tile product is the mainloop of the large kernels of Cholesky and its family: it subtracts A·Bᵀ
// from a 128 by 128 tile in registers, on tensor cores. Its operands are packed tiles, which lie in
// scratch memory in the layout that its instructions read. A `Product` has:
//
//   T               the matrix's element
//   operand_bytes   the size of an entry in a packed tile
//   chunk_bytes     the size of the pieces in which that is copied
//   has_spare_warps whether a producer warp fills the ring, or else the consumers do
//   avoids_fp64     whether it is for floats on devices whose fp64 may be slow
//   group           how many blocks multiply together: 1, or 2 as pairs.cuh explains
//   stages          the depth of a producer's ring
//   strip_columns   how many columns of a large matrix's tiles are taken together
//   Storage         shared memory of its own, during `subtract`
//   State           shared memory that lasts. Every thread calls its `open()` before the block's
//                   first barrier, and each consumer thread gets its `Cursor`, which it
//                   `close(ring)`s. Its `keep_gemm_rule(depth)` keeps partial sums short enough for
//                   GEMM's accuracy rule.
//   put<Polled>(packed_tile, panel, x)
//                   writes a warp's share of a finished panel. Floats may name another warp's, and
//                   may be `Polled`: read by another block at the same time.
//   subtract(warp_tile, prepare, ring, storage, cursor, tiles, diagonal)
//                   warp_tile −= A·Bᵀ, over `tiles` packed tiles. It calls `prepare()` once before
//                   it touches the warp tile, and the later the better: that is still being loaded.
//                   Its partial sums are short, as base/summation.hpp explains.
//   subtract_last(warp_tile, ring, take)
//                   the same for the lower triangle of a diagonal tile, over one packed tile, with
//                   as little as may be left to do when its last chunk arrives. `take(count)` gives
//                   each chunk's stage. The caller releases the last.
//   accompany(ring, cursor, tiles)
//                   for the idle block of a pair, in place of `subtract`
//
// Both subtractions take the chunks of a packed tile as a template argument, for complex.cuh.
//
// Each stage holds a chunk of A and then one of B, except on the diagonal, where they are the same
// and only the first is there. A block of a pair always has its half of B.

#include "blocks/tile_product/ring.cuh"

namespace kiln::cuda {

inline constexpr int tile_threads = consumer_threads + 4 * warp_size;
inline constexpr int tile_fragments = tile_size / core_size;

template <class T>
using FullWarpTile = WarpTile<T, tile_fragments>;

template <class Product>
inline constexpr int tile_chunks =
    (tile_size * tile_size * Product::operand_bytes) / Product::chunk_bytes;

// For a product that keeps nothing from task to task.
struct Stateless {
  struct State {
    __device__ void open() {}
  };
  struct Cursor {
    explicit __device__ Cursor(State&) {}
    __device__ void keep_gemm_rule(Index /*depth*/) {}
    template <class Ring>
    __device__ void close(Ring&) {}
  };
};

}  // namespace kiln::cuda
