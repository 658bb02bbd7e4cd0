#pragma once

// The tile products on Blackwell, with those of fp32 on tcgen05. The first consumer warp also
// issues them, one sum ahead of the one that all the warps subtract.

#include "blocks/tensor_memory.cuh"
#include "blocks/tile_product/fp16_packing.cuh"
#include "blocks/tile_product/fp64.cuh"

namespace kiln::cuda::sm100 {

// Warps w and w + 4 reach the same 32 lanes of tensor memory, so their bands are neighbours in an
// image. A sum's panels of columns come out in that order too.
__device__ constexpr int place_of(int band) { return band % 4 * 2 + band / 4; }
__device__ constexpr int band_at(int place) { return place % 2 * 4 + place / 2; }

// With two `Words`, three products give fp32's accuracy. The tensor cores truncate each time they
// accumulate, so the large product starts afresh every two chunks, and the two small ones have a
// sum of their own. With one, a single sum takes everything.
template <int Words>
struct TensorProduct : HalfImage<Words> {
  using Image = HalfImage<Words>;
  using Stages = RingCursor<Image::stages>;
  static constexpr int columns = 2 * Words * tile_size;
  static constexpr int sums_to_a_partial = 8;  // In registers, so that the band is seldom rounded.

  struct State : Accumulators<columns> {
    __device__ void open() {
      if (issues()) Accumulators<columns>::open(band_threads);
    }
  };

  struct Cursor {
    State& state;
    Filler<columns> filler{state};
    Drainer<columns> drainer{state};

    explicit __device__ Cursor(State& shared) : state(shared) {}
    __device__ void close(Stages& ring) {
      if (!issues()) return;
      ring.wait_for_a_lap();  // A block must outlive the arrivals that its commits send it.
      filler.close();
    }
    // It lies between the two accumulators.
    __device__ std::uint32_t small_sum() const { return state.address + tile_size; }
  };

  static __device__ void put(char* image, unsigned panel, const Panel<float>& x) {
    Image::put_at(image, panel, place_of(band_index()), x);
  }

  template <class Prepare>
  static __device__ __forceinline__ void subtract(TileBand<float>& band, const Prepare& prepare,
                                                  Stages& ring, typename Image::Storage&,
                                                  Cursor& cursor, int tiles, bool diagonal) {
    const int chunks = Words == 2 ? 2 : tiles * image_chunks<TensorProduct>;  // To a sum.
    const int sums = Words == 2 ? tiles * image_chunks<TensorProduct> / 2 : 1;
    if (issues()) {
      cursor.filler.wait_for_both();  // The small sum is drained with the last large one.
      issue_sum(ring, cursor, chunks, diagonal, false);
    } else {
      ring.skip(sums * chunks);
    }
    prepare();
    TileBand<float> partial{};
#pragma unroll 1
    for (int sum = 1; sum <= sums; ++sum) {
      if (sum < sums && issues()) issue_sum(ring, cursor, chunks, diagonal, true);
      subtract_sum(partial, cursor.drainer.take());
      if (Words == 2 && sum == sums)
        subtract_sum(partial, cursor.small_sum() + (cursor.drainer.first_lane() << 16));
      cursor.drainer.give_back();
      // The first sum joins the band alone: it often takes nearly all of it.
      if (sum % sums_to_a_partial == 1 || sum == sums) {
#pragma unroll
        for (int b = 0; b < tile_blocks; ++b) band.block[b] = plus(band.block[b], partial.block[b]);
        partial = {};
      }
    }
  }

 private:
  static __device__ bool issues() { return band_index() == 0; }

  // sum (+)= left·aboveᵀ, over the words of a chunk that start at these addresses. The last panel
  // goes first.
  static __device__ void multiply(std::uint32_t sum, std::uint32_t left, std::uint32_t above,
                                  bool accumulate) {
    const auto describe = [](std::uint32_t words, int panel) {
      return tcgen05::describe_squares(words + panel * Image::panel_bytes, Image::column_bytes,
                                       Image::square_bytes);
    };
#pragma unroll
    for (int panel = Image::chunk_panels - 1; panel >= 0; --panel) {
      tcgen05::mma(sum, describe(left, panel), describe(above, panel),
                   tcgen05::describe_product(tcgen05::Operands::half, tile_size),
                   accumulate || panel < Image::chunk_panels - 1);
    }
  }

  static __device__ __forceinline__ void issue_sum(Stages& ring, Cursor& cursor, int chunks,
                                                   bool diagonal, bool continues) {
    const std::uint32_t large = cursor.filler.take();
    const std::uint32_t small = cursor.small_sum();
    const std::uint32_t above = diagonal ? 0 : chunk_bytes;
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; chunk += Words) {
      std::uint32_t left[Words];
#pragma unroll
      for (std::uint32_t& stage : left) stage = ptx::shared_address(ring.take());
      tcgen05::fence_after_sync();
      issue_from_one_lane([&] {
#pragma unroll
        for (int age = 0; age < Words; ++age) {
          const std::uint32_t stage = left[Words - 1 - age];
          multiply(large, stage, stage + above, chunk + age > 0);
          if constexpr (Words == 2) {
            multiply(small, stage + Image::low_words, stage + above, age > 0 || continues);
            multiply(small, stage, stage + above + Image::low_words, true);
          }
          tcgen05::commit(ring.release_but_for_one(age));
        }
      });
    }
    cursor.filler.pass_on();
  }

  // `lanes` are the 32 that this warp reaches, and its band is one half of them.
  static __device__ __forceinline__ void subtract_sum(TileBand<float>& band, std::uint32_t lanes) {
    const std::uint32_t own = lanes + (band_index() / 4 * band_size << 16);
#pragma unroll
    for (int first = 0; first < tile_size; first += 64) {
      float sum[32];
      tcgen05::load_squares(sum, own + first);
#pragma unroll
      for (int i = 0; i < 32; ++i) {
        const int block = 2 * band_at(first / band_size + i / 8) + i / 4 % 2;
        band.block[block].square[i / 2 % 2].at[i % 2] -= sum[i];
      }
    }
  }
};

struct Fp64Product : DoubleProduct {};

using SplitProduct = TensorProduct<2>;
using FastProduct = TensorProduct<1>;

}  // namespace kiln::cuda::sm100
