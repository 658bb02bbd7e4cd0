#pragma once

// Reads activations of any layout, eight neighbours at a time, in the order of decoded weights.
// `load` fills one of `words` for each of the `tokens` and `columns`, with zeros for a column of -1
// and past the last token.

#include <kiln/cuda/shapes.hpp>

#include "blocks/nvfp4_decode.cuh"

namespace kiln::cuda::nvfp4_gemm {

template <class In>
class Activations {
 public:
  using Number = In;
  static constexpr float unit = 1;

  explicit Activations(const Strided<const In, 2>& x) : x_(x), in_packs_(row_alignment(x) >= 16) {}

  template <int Count, class Tokens, class Columns>
  __device__ void load(Widened<In> (&words)[Count], const Tokens& tokens,
                       const Columns& columns) const {
    const auto exists = [&](int i) { return tokens(i) < x_.extent[0] && columns(i) >= 0; };
    const auto row = [&](int i) { return &x_(tokens(i), 0); };
    Pack<std::uint32_t, 4> packs[Count] = {};
    if (in_packs_) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (exists(i))
          packs[i] = load_pack<4>(reinterpret_cast<const std::uint32_t*>(row(i) + columns(i)));
      }
    } else {
      // Each round shifts one more pair in, which keeps the code short.
#pragma unroll 1
      for (int pair = 0; pair < 4; ++pair) {
#pragma unroll
        for (int i = 0; i < Count; ++i) {
          const In* const from = row(i) + (columns(i) + 2 * pair) * x_.stride[1];
          const std::uint32_t next =
              exists(i) ? from[0].bits | std::uint32_t{from[x_.stride[1]].bits} << 16 : 0;
          packs[i] = {{packs[i].at[1], packs[i].at[2], packs[i].at[3], next}};
        }
      }
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) words[i] = in_decoded_order<In>(packs[i].at);
  }

 private:
  Strided<const In, 2> x_;
  bool in_packs_;
};

template <>
class Activations<Nvfp4Activations> {
 public:
  using Number = half;
  static constexpr float unit = decoded_unit;

  explicit Activations(const Nvfp4Array<const std::uint8_t>& x)
      : x_(x), in_words_(row_alignment(x.values) >= 4) {}

  template <int Count, class Tokens, class Columns>
  __device__ void load(Widened<half> (&words)[Count], const Tokens& tokens,
                       const Columns& columns) const {
    std::uint32_t codes[Count] = {};
    std::uint16_t scales[Count] = {};
    load_codes(codes, scales, tokens, columns);
#pragma unroll
    for (int i = 0; i < Count; ++i) words[i] = BlockScales<half>(scales[i]).times(0, codes[i]);
  }

  // The same without decoding. Both arrays must start as zeros.
  template <int Count, class Tokens, class Columns>
  __device__ __forceinline__ void load_codes(std::uint32_t (&codes)[Count],
                                             std::uint16_t (&scales)[Count], const Tokens& tokens,
                                             const Columns& columns) const {
    const auto exists = [&](int i) { return tokens(i) < x_.rows() && columns(i) >= 0; };
    const auto row = [&](int i) { return &x_.values(0, tokens(i), 0); };
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (!exists(i)) continue;
      scales[i] = x_.scale_row(0, tokens(i))[columns(i) / nvfp4_block];
      if (in_words_) codes[i] = *reinterpret_cast<const std::uint32_t*>(row(i) + columns(i) / 2);
    }
#pragma unroll 1
    for (int byte = in_words_ ? 4 : 0; byte < 4; ++byte) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (exists(i))
          codes[i] |= std::uint32_t{row(i)[(columns(i) / 2 + byte) * x_.values.stride[2]]}
                      << 8 * byte;
      }
    }
  }

 private:
  Nvfp4Array<const std::uint8_t> x_;
  bool in_words_;
};

template <class In, class Out>
Activations<In> activations_of(const Nvfp4GemmProblem<In, Out>& p) {
  return Activations<In>(p.x);
}

}  // namespace kiln::cuda::nvfp4_gemm
