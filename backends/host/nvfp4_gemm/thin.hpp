#pragma once

// Few tokens: dot products with k along the lanes. Both operands are in steps, whose vector j has
// element j of each block, so a weight is decoded where it lies.

#include "blocks/microtile.hpp"
#include "blocks/nvfp4_steps.hpp"

namespace kiln::host {
namespace {

inline constexpr Index step_depth = Index{step_lanes} * nvfp4_block;
inline constexpr Index decoded_depth = 512;  // The most of a row that is decoded at a time.

// `depth` columns of a row from `k` on, in whole steps. The same of the row `ahead` rows on is
// prefetched.
inline void decode_steps(const Decoder& decoder, const Quantized& q, Index row, Index k,
                         Index depth, Index ahead, float* to) {
  const auto values = slice(slice(q.values, 0), row);
  const auto factors = q.scale_row(0, row);
  const Index end = (k + depth) / nvfp4_block;
  prefetch(&factors[k / nvfp4_block], q.is_tiled() ? 0 : ahead * q.scales.stride[1]);
  for (Index block = k / nvfp4_block; block < end; block += step_lanes, to += step_depth) {
    const Index count = smaller(step_lanes, end - block);
    const std::uint8_t* codes = &values(block * nvfp4_block_bytes);
    const std::uint8_t* scales = &factors[block];
    KILN_UNROLLED
    for (int line = 0; line < step_codes; line += line_bytes)
      prefetch(codes, ahead * q.values.stride[1] + line);
    std::uint8_t code_copy[step_codes];
    std::uint8_t scale_copy[step_lanes];
    if (count < step_lanes || values.stride[0] != 1) {
      gather_codes(values, block, count, code_copy);
      codes = code_copy;
    }
    if (count < step_lanes || factors.stride != 1 || factors.gap != 0) {
      gather_scales(factors, block, count, scale_copy);
      scales = scale_copy;
    }
    const Decoder::Codes own = Decoder::load_codes(codes);
    const Vec<float> scale = decoder.scales(scales) * broadcast(scale_unit);
    KILN_UNROLLED
    for (int j = 0; j < nvfp4_block; ++j)
      store(to + Index{j} * step_lanes, decoder.values(own, j) * scale);
  }
}

template <class In>
void pack_steps(const Strided<const In, 2>& x, Index token, Index k, Index depth, float* to) {
  for (Index at = 0; at < depth; at += step_depth)
    gather_step(slice(x, token), (k + at) / nvfp4_block, to + at);
}

inline void pack_steps(const Quantized& x, Index token, Index k, Index depth, float* to) {
  decode_steps(Decoder{}, x, token, k, depth, 0, to);
}

using DecodedRows = float[thin_vectors][decoded_depth];
using LaneSums = float[thin_vectors][lanes<float>];

// For each of `Tokens` tokens, adds its products with the decoded rows to its sums.
template <int Tokens>
__attribute__((noinline)) void add_lane_sums(Lines<const float> x, const DecodedRows& rows,
                                             Index depth, LaneSums* sums) {
  Vec<float> sum[Tokens][thin_vectors];
  KILN_UNROLLED
  for (int at = 0; at < Tokens * thin_vectors; ++at)
    sum[at / thin_vectors][at % thin_vectors] = zeros<float>();
  KILN_PRAGMA(GCC unroll 2)
  for (Index k = 0; k < depth; k += lanes<float>) {
    Vec<float> right[thin_vectors];
    KILN_UNROLLED
    for (int j = 0; j < thin_vectors; ++j) right[j] = load(&rows[j][k]);
    KILN_UNROLLED
    for (int i = 0; i < Tokens; ++i) {
      const Vec<float> left = load(x.data + i * x.pitch + k);
      KILN_UNROLLED
      for (int j = 0; j < thin_vectors; ++j) sum[i][j] = multiply_add(left, right[j], sum[i][j]);
    }
  }
  KILN_UNROLLED
  for (int at = 0; at < Tokens * thin_vectors; ++at) {
    float* const own = sums[at / thin_vectors][at % thin_vectors];
    store(own, load(own) + sum[at / thin_vectors][at % thin_vectors]);
  }
}

// The sum of each of `count` vectors, which are followed by zeros up to a multiple of the lanes.
inline void add_each(const float* vectors, Index count, float* totals) {
  for (Index first = 0; first < count; first += lanes<float>) {
    Vec<float> v[lanes<float>];
    KILN_UNROLLED
    for (int i = 0; i < lanes<float>; ++i) v[i] = load(vectors + (first + i) * lanes<float>);
    KILN_UNROLLED
    for (int half_of = lanes<float> / 2; half_of > 0; half_of /= 2) {
      KILN_UNROLLED
      for (int i = 0; i < half_of; ++i) v[i] = add_pairs(v[2 * i], v[2 * i + 1]);
    }
    store(totals + first, v[0]);
  }
}

// The products of the packed tokens with `thin_vectors` rows from `row` on, for `length` columns
// from `first` on. Rows past the last repeat it.
inline void multiply_rows(Lines<const float> x, Index tokens, const Quantized& w, Index row,
                          Index first, Index length, float* totals) {
  const Decoder decoder{};
  alignas(line_bytes) DecodedRows rows;
  alignas(line_bytes) LaneSums sums[thin_rows];
  std::memset(sums, 0, round_up(tokens * thin_vectors, lanes<float>) * sizeof(sums[0][0]));
  // In two slices at least, which bounds the error of a lane's sum.
  const Index depth = smaller(decoded_depth, round_up(length / 2, step_depth));
  for (Index k = 0; k < length; k += depth) {
    const Index count = smaller(depth, length - k);
    for (Index j = 0; j < thin_vectors; ++j) {
      decode_steps(decoder, w, smaller(row + j, w.rows() - 1), first + k, count, thin_vectors,
                   rows[j]);
    }
    for (Index i = 0; i < tokens; i += 4) {
      constexpr decltype(&add_lane_sums<1>) by_count[] = {add_lane_sums<1>, add_lane_sums<2>,
                                                          add_lane_sums<3>, add_lane_sums<4>};
      by_count[smaller(4, tokens - i) - 1]({x.data + i * x.pitch + k, x.pitch}, rows,
                                           round_up(count, step_depth), sums + i);
    }
  }
  add_each(sums[0][0], tokens * thin_vectors, totals);
}

// As `add_patches`.
template <class X>
void add_dots(const X& x, const Quantized& w, const Nvfp4Tile& tile, float* packed, float* sums) {
  static_assert(panel_width<float> % thin_vectors == 0 && 2 * product_depth % step_depth == 0);
  const Index length = w.blocks() * nvfp4_block;
  const Index chunk = tile.slices * product_depth;
  const Index height = round_up(tile.tokens, patch_rows);
  for (Index first = 0; first < length; first += chunk) {
    const Index count = smaller(chunk, length - first);
    for (Index i = 0; i < tile.tokens; ++i)
      pack_steps(x, tile.token + i, first, count, packed + i * chunk);
    for (Index j = 0; j < tile.rows; j += thin_vectors) {
      float totals[thin_rows * thin_vectors];
      multiply_rows({packed, chunk}, tile.tokens, w, tile.row + j, first, count, totals);
      float* const to =
          sums + j / panel_width<float> * panel_width<float> * height + j % panel_width<float>;
      for (Index at = 0; at < tile.tokens * thin_vectors; ++at)
        to[at / thin_vectors * panel_width<float> + at % thin_vectors] += totals[at];
    }
  }
}

}  // namespace
}  // namespace kiln::host
