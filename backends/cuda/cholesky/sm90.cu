// The tile kernel on Hopper, with the fp32 products on wgmma.

#include "cholesky/double_product.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {
namespace {

// An image is made of 8 by 8 squares of fp16, 128 bytes each, which wgmma reads without a swizzle.
// A chunk holds the high words of its panels and then, with two `Words`, their low words.
template <int Words>
struct HalfImage {
  using T = float;
  struct Storage {};
  static constexpr int operand_bytes = 2 * Words;
  static constexpr int stages = 6;

  static constexpr int square_bytes = 128;
  static constexpr int column_bytes = tile_blocks * square_bytes;
  static constexpr int panel_bytes = 2 * column_bytes;
  static constexpr int low_words = chunk_bytes / 2;
  static constexpr int chunk_panels = chunk_bytes / Words / panel_bytes;

  static __device__ void put(char* image, unsigned panel, const Panel<float>& x) {
    char* const squares = image + panel / chunk_panels * chunk_bytes +
                          panel % chunk_panels * panel_bytes + 2 * band_index() * square_bytes +
                          lane_index() * sizeof(float);
#pragma unroll
    for (int i = 0; i < 4 * Words; ++i) {
      const int word = i / 4;
      const int b = i / 2 % 2;
      const int h = i % 2;
      *reinterpret_cast<float*>(squares + word * low_words + b * column_bytes + h * square_bytes) =
          x.operand[b].square[h].at[word];
    }
  }

  // A stage's two operands, as a warpgroup needs them.
  struct Chunks {
    std::uint64_t left, above;

    __device__ Chunks(const char* stage, int warpgroup, bool diagonal)
        : left(describe(stage + warpgroup * (column_bytes / 2))),
          above(describe(diagonal ? stage : stage + chunk_bytes)) {}

    static __device__ std::uint64_t describe(const char* squares) {
      return ptx::wgmma_descriptor(squares, column_bytes, square_bytes);
    }

    // sum (+)= left·aboveᵀ, from the words that start at these offsets.
    __device__ void multiply(float (&sum)[64], int left_at, int above_at, bool accumulate) const {
#pragma unroll
      for (int panel = 0; panel < chunk_panels; ++panel) {
        ptx::wgmma<half>(sum, ptx::wgmma_advance(left, left_at + panel * panel_bytes),
                         ptx::wgmma_advance(above, above_at + panel * panel_bytes),
                         accumulate || panel > 0);
      }
    }
  };

  static __device__ __forceinline__ void subtract_sum(TileBand<float>& band, float (&sum)[64]) {
    ptx::wgmma_settle(sum);
#pragma unroll
    for (int i = 0; i < 64; ++i) band.block[i / 4].square[i / 2 % 2].at[i % 2] -= sum[i];
  }
};

// Three products give fp32's accuracy. The tensor cores truncate each time they accumulate, so the
// large product starts afresh for every tile, and the two small ones have a sum of their own.
struct SplitProduct : HalfImage<2> {
  static constexpr int strip_columns = 1;

  template <class Prepare>
  static __device__ __forceinline__ void subtract(TileBand<float>& band, const Prepare& prepare,
                                                  RingCursor<stages>& ring, Storage&, int tiles,
                                                  bool diagonal) {
    const int warpgroup = band_index() / 4;
    float large[64];
    float small[64];
#pragma unroll 1
    for (int tile = 0; tile < tiles; ++tile) {
#pragma unroll
      for (int chunk = 0; chunk < image_chunks<SplitProduct>; ++chunk) {
        const Chunks chunks(ring.take(), warpgroup, diagonal);
        ptx::wgmma_fence();
        chunks.multiply(large, 0, 0, chunk > 0);
        chunks.multiply(small, low_words, 0, chunk > 0 || tile > 0);
        chunks.multiply(small, 0, low_words, true);
        ptx::wgmma_commit();
        if (chunk == 0) continue;
        ptx::wgmma_wait<1>();
        ring.release_for_warp(1);
      }
      ptx::wgmma_wait<0>();
      ring.release_for_warp();
      if (tile == 0) prepare();
      subtract_sum(band, large);
    }
    subtract_sum(band, small);
  }
};

struct FastProduct : HalfImage<1> {
  // With one column at a time, main memory would be the limit.
  static constexpr int strip_columns = 2;

  template <class Prepare>
  static __device__ __forceinline__ void subtract(TileBand<float>& band, const Prepare& prepare,
                                                  RingCursor<stages>& ring, Storage&, int tiles,
                                                  bool diagonal) {
    const int warpgroup = band_index() / 4;
    float sum[64];
#pragma unroll 1
    for (int chunk = 0; chunk < tiles * image_chunks<FastProduct>; ++chunk) {
      const Chunks chunks(ring.take(), warpgroup, diagonal);
      ptx::wgmma_fence();
      chunks.multiply(sum, 0, 0, chunk > 0);
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
      if (chunk > 0) ring.release_for_warp(1);
    }
    ptx::wgmma_wait<0>();
    ring.release_for_warp();
    prepare();
    subtract_sum(band, sum);
  }
};

}  // namespace

cudaError_t factor_tiles(const CholeskyProblem<float>& p, Copied copied, void* scratch,
                         const Queue& queue) {
  return p.accuracy == Accuracy::fast ? start_tiles<FastProduct>(p, copied, scratch, queue)
                                      : start_tiles<SplitProduct>(p, copied, scratch, queue);
}

cudaError_t factor_tiles(const CholeskyProblem<double>& p, Copied copied, void* scratch,
                         const Queue& queue) {
  return start_tiles<DoubleProduct>(p, copied, scratch, queue);
}

}  // namespace kiln::cuda::sm90
