#pragma once

// The tile products on Blackwell, with those of fp32 on tcgen05. The first consumer warp also
// issues them, one sum ahead of the one that all the warps subtract. In a pair's odd block, it
// tells the even one of each stage that has landed instead.

#include "blocks/tensor_memory.cuh"
#include "blocks/tile_product/fp64.cuh"
#include "blocks/tile_product/pairs.cuh"
#include "blocks/tile_product/word_packing.cuh"

namespace kiln::cuda::sm100 {

// Warps w and w + 4 reach the same 32 lanes of tensor memory, so their warp tiles are neighbours in
// a packed tile. A sum's panels of columns come out in that order too.
__device__ constexpr int place_of(int warp) { return warp % 4 * 2 + warp / 4; }
__device__ constexpr int warp_at(int place) { return place % 2 * 4 + place / 2; }

// The tensor cores truncate each time they accumulate. So with several `Words` the large product
// starts afresh every two chunks, and the small ones have a sum of their own. With one, a single
// sum takes everything.
template <int Words, int Group = 1>
struct TensorProduct : WordPacking<Words> {
  using Packing = WordPacking<Words>;
  using Stages = RingCursor<Packing::stages, Packing::chunk_bytes>;
  static constexpr bool avoids_fp64 = true;
  static constexpr int group = Group;
  static constexpr int together = Words == 2 ? 2 : 1;  // Chunks that are issued at once.
  static constexpr int columns = (Words == 1 ? 2 : 4) * tile_size;
  // In registers, so that the warp tile is seldom rounded.
  static constexpr int sums_to_a_partial = 8;

  struct PairState {
    TaskMailbox mailbox;
    ptx::Barrier landed[Packing::stages];  // In the odd block, for each of the chunks in flight.
  };

  struct State : Accumulators<columns, Group>,
                 std::conditional_t<Group == 2, PairState, typename Packing::Storage> {
    __device__ void open() {
      if (issues()) this->make_barriers(consumer_threads);
      if constexpr (Group == 2) {
        if (threadIdx.x == 0) {
          this->mailbox.init();
          for (ptx::Barrier& barrier : this->landed) barrier.init(1);
          ptx::publish_barriers_to_cluster();
        }
        meet_in_cluster();
      }
      if (issues()) this->allocate();
    }
  };

  struct Cursor {
    State& state;
    Filler<columns, Group> filler{state};
    Drainer<columns, Group> drainer{state};
    PipelineState<Packing::stages> landing;
    bool short_sums = false;

    explicit __device__ Cursor(State& shared) : state(shared) {}
    __device__ void keep_gemm_rule(Index depth) { short_sums = Packing::needs_short_sums(depth); }
    // The other threads meet a pair's two issuing warps by ending.
    __device__ void close(Stages& ring) {
      if (!issues()) return;
      ring.wait_for_a_lap();  // A block must outlive the arrivals that its commits send it.
      if (multiplies()) filler.wait_for_both();
      if constexpr (Group == 2) meet_in_cluster();
      state.deallocate();
    }
    // It lies between the two accumulators.
    __device__ std::uint32_t small_sum() const { return state.address + tile_size; }
  };

  template <bool Polled = false>
  static __device__ void put(char* packed_tile, unsigned panel, const Panel<float>& x,
                             int warp = warp_index()) {
    Packing::template put_at<Polled>(packed_tile, panel, place_of(warp), x);
  }

  template <int Chunks, class Take>
  static __device__ __forceinline__ void subtract_last(FullWarpTile<float>& warp_tile, Stages& ring,
                                                       const Take& take) {
    subtract_triangles<TensorProduct, Chunks>(
        warp_tile, ring, take, [](const char* chunk, int panel, int warp, int core, Lane lane) {
          return Packing::get_at(chunk, panel, place_of(warp), core, lane);
        });
  }

  template <int Chunks, class Prepare>
  static __device__ __forceinline__ void subtract(FullWarpTile<float>& warp_tile,
                                                  const Prepare& prepare, Stages& ring,
                                                  typename Packing::Storage&, Cursor& cursor,
                                                  int tiles, bool diagonal) {
    const int chunks = chunks_to_a_sum(cursor, tiles);
    const int sums = Words > 1 ? tiles * Chunks / chunks : 1;
    if (issues()) {
      // The small sum is drained with the last large one.
      if (multiplies()) cursor.filler.wait_for_both();
      start_sum(ring, cursor, chunks, diagonal, false);
    } else {
      ring.skip(sums * chunks);
    }
    prepare();
    FullWarpTile<float> partial{};
#pragma unroll 1
    for (int sum = 1; sum <= sums; ++sum) {
      if (sum < sums && issues()) start_sum(ring, cursor, chunks, diagonal, true);
      subtract_sum(partial, cursor.drainer.take());
      if (Words > 1 && sum == sums)
        subtract_sum(partial, cursor.small_sum() + (cursor.drainer.first_lane() << 16));
      cursor.drainer.give_back();
      // The first sum joins the warp tile alone: it often takes nearly all of it.
      if (sum % sums_to_a_partial == 1 || sum == sums) {
#pragma unroll
        for (int b = 0; b < tile_fragments; ++b)
          warp_tile.fragment[b] = plus(warp_tile.fragment[b], partial.fragment[b]);
        partial = {};
      }
    }
  }

  static __device__ void accompany(Stages& ring, Cursor& cursor, int tiles) {
    const int chunks = chunks_to_a_sum(cursor, tiles);
    const int sums = tiles * tile_chunks<TensorProduct> / chunks;
#pragma unroll 1
    for (int sum = 0; sum <= sums; ++sum) {
      if (sum < sums) issues() ? relay_sum(ring, cursor, chunks) : ring.skip(chunks);
      if (sum == 0) continue;
      cursor.drainer.take();
      cursor.drainer.give_back();
    }
  }

 private:
  static __device__ bool issues() { return warp_index() == 0; }
  static __device__ bool multiplies() { return Group == 1 || leads_pair(); }

  static __device__ int chunks_to_a_sum(const Cursor& cursor, int tiles) {
    return Words == 1 ? tiles * tile_chunks<TensorProduct> : cursor.short_sums ? 1 : 2;
  }

  static __device__ __forceinline__ void start_sum(Stages& ring, Cursor& cursor, int chunks,
                                                   bool diagonal, bool continues) {
    if constexpr (Group == 2) {
      if (!multiplies()) return relay_sum(ring, cursor, chunks);
    }
    issue_sum(ring, cursor, chunks, Group == 1 && diagonal, continues);
  }

  static __device__ void relay_sum(Stages& ring, Cursor& cursor, int chunks) {
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; ++chunk, cursor.landing.advance()) {
      ring.take();
      __syncwarp();
      if (lane_index() == 0) ring.release_but_for_one(0);
      cursor.state.landed[cursor.landing.stage].arrive_in(pair_leader(), lane_index() == 0);
    }
  }

  // Returns the next stage's address, once it has landed in every block.
  static __device__ std::uint32_t take_stage(Stages& ring, [[maybe_unused]] Cursor& cursor) {
    if constexpr (Group == 2) {
      cursor.state.landed[cursor.landing.stage].wait(cursor.landing.parity);
      cursor.landing.advance();
    }
    return ptx::shared_address(ring.take());
  }

  // sum (+)= A·Bᵀ, from the words that start at these addresses. The last panel goes first.
  static __device__ void multiply(std::uint32_t sum, std::uint32_t operand_a,
                                  std::uint32_t operand_b, bool accumulate) {
    constexpr auto operands = Words == 3 ? tcgen05::Operands::bfloat16 : tcgen05::Operands::half;
    const auto describe = [](std::uint32_t words, int panel) {
      return tcgen05::describe_core_matrices(words + panel * Packing::panel_bytes,
                                             Packing::column_bytes, Packing::core_bytes);
    };
#pragma unroll
    for (int panel = Packing::chunk_panels - 1; panel >= 0; --panel) {
      tcgen05::mma<Group>(sum, describe(operand_a, panel), describe(operand_b, panel),
                          tcgen05::describe_product<Group>(operands, tile_size),
                          accumulate || panel < Packing::chunk_panels - 1);
    }
  }

  static __device__ __forceinline__ void issue_sum(Stages& ring, Cursor& cursor, int chunks,
                                                   bool diagonal, bool continues) {
    const std::uint32_t large = cursor.filler.take();
    const std::uint32_t small = cursor.small_sum();
    const std::uint32_t operand_b = diagonal ? 0 : Packing::chunk_bytes;
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; chunk += together) {
      std::uint32_t operand_a[together];
#pragma unroll
      for (std::uint32_t& stage : operand_a) stage = take_stage(ring, cursor);
      tcgen05::fence_after_sync();
      issue_from_one_lane([&] {
#pragma unroll
        for (int age = 0; age < together; ++age) {
          const std::uint32_t stage = operand_a[together - 1 - age];
          multiply(large, stage, stage + operand_b, chunk + age > 0);
          Packing::for_each_small_product([&](int a, int b, bool first) {
            multiply(small, stage + a, stage + operand_b + b,
                     (together == 1 ? chunk : age) > 0 || continues || !first);
          });
          commit_to_group<Group>(ring.release_but_for_one(age));
        }
      });
    }
    cursor.filler.pass_on();
  }

  // `lanes` are the 32 that this warp reaches, and its warp tile is one half of them.
  static __device__ __forceinline__ void subtract_sum(FullWarpTile<float>& warp_tile,
                                                      std::uint32_t lanes) {
    const std::uint32_t own = lanes + (warp_index() / 4 * warp_rows << 16);
#pragma unroll
    for (int first = 0; first < tile_size; first += 64) {
      float sum[32];
      tcgen05::load_fragments(sum, own + first);
#pragma unroll
      for (int i = 0; i < 32; ++i) {
        const int block = 2 * warp_at(first / warp_rows + i / 8) + i / 4 % 2;
        warp_tile.fragment[block].core[i / 2 % 2].at[i % 2] -= sum[i];
      }
    }
  }
};

struct Fp64Product : DoubleProduct {};

using SplitProduct = TensorProduct<2>;
using WideProduct = TensorProduct<3>;
using FastProduct = TensorProduct<1>;
using PairedSplitProduct = TensorProduct<2, 2>;
using PairedWideProduct = TensorProduct<3, 2>;

}  // namespace kiln::cuda::sm100
