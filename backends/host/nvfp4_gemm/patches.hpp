#pragma once

// Many tokens: GEMM's patches, with a panel of weights that is decoded as it is packed.

#include "blocks/microtile.hpp"
#include "blocks/nvfp4_steps.hpp"

namespace kiln::host {
namespace {

inline constexpr Index slice_blocks = product_depth / nvfp4_block;

// Up to a panel's width of rows of an NVFP4 matrix, which become a panel's lanes. Rows past the
// last repeat it.
class PanelRows {
 public:
  PanelRows(const Quantized& q, Index first, Index count)
      : stride_(q.values.stride[2]), layout_(q.scale_row(0, 0)) {
    for (Index i = 0; i < panel_width<float>; ++i) {
      const Index row = first + smaller(i, count - 1);
      values_[i] = &q.values(0, row, 0);
      scales_[i] = q.scale_row(0, row).first;
    }
  }

  // `count` blocks from `first` on.
  void decode(const Decoder& decoder, Index first, Index count, float* panel) const {
    std::uint8_t codes[slice_blocks][panel_width<float>][nvfp4_block_bytes];
    std::uint8_t scales[slice_blocks][panel_width<float>];
    Index scale_at[slice_blocks];
    for (Index block = 0; block < count; ++block)
      scale_at[block] = &layout_[first + block] - layout_.first;
    const auto gather = [&](Index blocks, Index stride) KILN_INLINED {
      for (Index i = 0; i < panel_width<float>; ++i) {
        const std::uint8_t* from = values_[i] + first * nvfp4_block_bytes * stride;
        const std::uint8_t* const factors = scales_[i];
        KILN_PRAGMA(GCC unroll 8)
        for (Index block = 0; block < blocks; ++block, from += nvfp4_block_bytes * stride) {
          if (stride == 1) std::memcpy(codes[block][i], from, nvfp4_block_bytes);
          for (Index j = 0; stride != 1 && j < nvfp4_block_bytes; ++j)
            codes[block][i][j] = from[j * stride];
          scales[block][i] = factors[scale_at[block]];
        }
      }
    };
    count == slice_blocks&& stride_ == 1 ? gather(slice_blocks, 1) : gather(count, stride_);

    for (Index at = 0; at < count * patch_vectors; ++at) {
      const Index block = at / patch_vectors;
      const Index lane = at % patch_vectors * lanes<float>;
      const Decoder::Codes own = Decoder::load_codes(codes[block][lane]);
      const Vec<float> scale = decoder.scales(&scales[block][lane]) * broadcast(scale_unit);
      KILN_UNROLLED
      for (int j = 0; j < nvfp4_block; ++j)
        store(panel + (block * nvfp4_block + j) * panel_width<float> + lane,
              decoder.values(own, j) * scale);
    }
  }

 private:
  Index stride_;
  detail::ScaleRow<const std::uint8_t> layout_;
  const std::uint8_t* values_[panel_width<float>];
  const std::uint8_t* scales_[panel_width<float>];
};

// As `pack_strips`, for the columns from `k` on.
template <class In>
void pack_tokens(const Strided<const In, 2>& x, const Nvfp4Tile& tile, Index k, Index depth,
                 float* /*panel*/, float* strips) {
  pack_strips(block(x, tile.token, k, tile.tokens, depth), strips);
}

inline void pack_tokens(const Quantized& x, const Nvfp4Tile& tile, Index k, Index depth,
                        float* panel, float* strips) {
  for (Index i = 0; i < tile.tokens; i += panel_width<float>) {
    const Index count = smaller(panel_width<float>, tile.tokens - i);
    PanelRows(x, tile.token + i, count)
        .decode(Decoder{}, k / nvfp4_block, depth / nvfp4_block, panel);
    for (Index j = 0; j < count; j += lanes<float>) {
      scatter_columns<float>(panel + j, panel_width<float>,
                             {strips + (i + j) * product_depth,
                              {smaller(lanes<float>, count - j), depth},
                              {product_depth, 1}});
    }
  }
  std::fill(strips + tile.tokens * product_depth,
            strips + round_up(tile.tokens, patch_rows) * product_depth, 0.0F);
}

// Fetches the weights of the panel after this one.
class NextWeights {
 public:
  NextWeights(const Quantized& w, Index row, Index k, Index depth, Index patches) {
    if (row >= w.rows() || k >= w.blocks() * nvfp4_block) return;
    values_ = {block(slice(w.values, 0), row, k / 2, panel_width<float>, depth / 2), patches};
    if (!w.is_tiled()) {
      scales_ = {
          block(slice(w.scales, 0), row, k / nvfp4_block, panel_width<float>, depth / nvfp4_block),
          patches};
    }
  }

  KILN_INLINE void advance() {
    values_.advance();
    scales_.advance();
  }

 private:
  Prefetcher values_, scales_;
};

// Adds x·wᵀ to `sums`, which has a column of patches for each panel. A chunk of k goes panel by
// panel, so that few tokens read long stretches of each row of weights.
template <class X>
void add_patches(const X& x, const Quantized& w, const Nvfp4Tile& tile, float* strips,
                 float* sums) {
  alignas(line_bytes) float panel[product_depth * panel_width<float>];
  const Decoder decoder{};
  const Index length = w.blocks() * nvfp4_block;
  const Index height = round_up(tile.tokens, patch_rows);
  const Index depth = slice_depth(length);
  const Index chunk = tile.slices * depth;
  for (Index first = 0; first < length; first += chunk) {
    const Index slices = detail::ceil_div(smaller(chunk, length - first), depth);
    const auto for_each_slice = [&](const auto& visit) KILN_INLINED {
      for (Index i = 0, k = first; i < slices; ++i, k += depth)
        visit(k, smaller(depth, length - k), strips + i * height * product_depth);
    };
    for_each_slice(
        [&](Index k, Index count, float* to) { pack_tokens(x, tile, k, count, panel, to); });
    for (Index j = 0; j < tile.rows; j += panel_width<float>) {
      const PanelRows rows(w, tile.row + j, smaller(panel_width<float>, tile.rows - j));
      const bool wraps = j + panel_width<float> >= tile.rows && first + chunk < length;
      NextWeights next(w, tile.row + (wraps ? 0 : j + panel_width<float>),
                       wraps                                ? first + chunk
                       : j + panel_width<float> < tile.rows ? first
                                                            : 0,
                       chunk, slices * height / patch_rows);
      for_each_slice([&](Index k, Index count, const float* strip) KILN_INLINED {
        rows.decode(decoder, k / nvfp4_block, count / nvfp4_block, panel);
        for (Index i = 0; i < tile.tokens; i += patch_rows) {
          next.advance();
          float* const to = sums + j * height + i * panel_width<float>;
          add_product<Summation::running>(strip + i * product_depth, panel, count, tile.rows - j,
                                          1.0F, {to, panel_width<float>}, {to, panel_width<float>});
        }
      });
    }
  }
}

}  // namespace
}  // namespace kiln::host
