// Four rows share each step of the decoded x.

#include "gemv/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "blocks/nvfp4_steps.hpp"

namespace kiln::host {
namespace {

inline constexpr int group_rows = 4;

// A step of an NVFP4 vector. Both operands' doubled values are small integers, so a block's sum is
// exact.
struct IntegerStep {
  static constexpr bool holds_scale_unit = true;

  std::int8_t even[step_codes], odd[step_codes];
  float excess[step_lanes];  // Takes back what the decoder's bias adds to each sum.
  float scale[step_lanes];

  void decode(const Decoder& decoder, const Quantized& x, Index member, Index first) {
    const Index count = smaller(step_lanes, x.blocks() - first);
    std::uint8_t codes[step_codes] = {};
    gather_codes(slice(slice(x.values, 0), member), first, count, codes);
    decoder.doubled_values(codes, even, odd);
    std::fill_n(codes, step_codes, 0);
    const Vec<float> biases = decoder.dots(codes, even, odd);
    gather_scales(x.scale_row(0, member), first, count, codes);
    // The quarter undoes both doublings, and the rest is for both operands' scales.
    store(scale, decoder.scales(codes) * broadcast(0.25F * scale_unit * scale_unit));
    store(excess, zeros<float>() - biases * load(scale));
  }

  KILN_INLINE void multiply(const Decoder& decoder, const std::uint8_t* const (&codes)[group_rows],
                            Index at, Vec<float> (&dots)[group_rows]) const {
    KILN_UNROLLED
    for (int i = 0; i < group_rows; ++i)
      dots[i] = multiply_add(decoder.dots(codes[i] + at, even, odd), load(scale), load(excess));
  }
};

// A step of an unquantised vector.
struct FloatStep {
  static constexpr bool holds_scale_unit = false;  // That could overflow.

  float element[nvfp4_block][step_lanes];

  template <class In>
  void decode(const Decoder& /*decoder*/, const Strided<const In, 2>& x, Index member,
              Index first) {
    gather_step(slice(x, member), first, element[0]);
  }

  KILN_INLINE void multiply(const Decoder& decoder, const std::uint8_t* const (&codes)[group_rows],
                            Index at, Vec<float> (&dots)[group_rows]) const {
    Decoder::Codes rows[group_rows];
    KILN_UNROLLED
    for (int i = 0; i < group_rows; ++i) {
      rows[i] = Decoder::load_codes(codes[i] + at);
      dots[i] = zeros<float>();
    }
    KILN_UNROLLED
    for (int j = 0; j < nvfp4_block; ++j) {
      const Vec<float> x = load(element[j]);
      KILN_UNROLLED
      for (int i = 0; i < group_rows; ++i)
        dots[i] = multiply_add(decoder.values(rows[i], j), x, dots[i]);
    }
  }
};

// A stretch of a group's rows as contiguous whole steps: in place if they lie so, or else copied.
struct RowGroup {
  static constexpr Index most_blocks = 512;

  const std::uint8_t* codes[group_rows];
  const std::uint8_t* scales[group_rows];
  Index codes_ahead;  // To the same place in the next group.
  // Scales that later groups will read. Tiles are prefetched a row of tiles ahead, as if row-major.
  const std::uint8_t* scales_base;
  Index scales_ahead, scales_pitch;
  std::uint8_t code_copy[group_rows][most_blocks * nvfp4_block_bytes];
  std::uint8_t scale_copy[group_rows][most_blocks];

  // Rows past `last_row` repeat it.
  RowGroup(const Quantized& a, Index member, Index row, Index last_row, Index first, Index count) {
    const bool whole = count % step_lanes == 0;
    const bool copies_codes = !whole || a.values.stride[2] != 1;
    const bool copies_scales = !whole || a.scales.stride[2] != 1 || a.is_tiled();
    codes_ahead = copies_codes ? 0 : group_rows * a.values.stride[1];
    scales_base = a.scale_row(member, 0).first;
    scales_pitch =
        a.is_tiled() ? round_up(a.blocks(), detail::scale_tile_blocks) : a.scales.stride[1];
    scales_ahead =
        (row + (a.is_tiled() ? detail::scale_tile_rows : group_rows)) * scales_pitch + first;
    for (int i = 0; i < group_rows; ++i) {
      const auto values = slice(slice(a.values, member), smaller(row + i, last_row));
      const auto factors = a.scale_row(member, smaller(row + i, last_row));
      if (copies_codes) gather_codes(values, first, count, code_copy[i]);
      if (copies_scales) gather_scales(factors, first, count, scale_copy[i]);
      codes[i] = copies_codes ? code_copy[i] : &values(first * nvfp4_block_bytes);
      scales[i] = copies_scales ? scale_copy[i] : &factors[first];
    }
  }

  template <class Step>
  KILN_INLINE void add_steps(const Decoder& decoder, const Step* x, Index count,
                             Vec<float> (&sums)[group_rows]) const {
    for (Index step = 0; step < count; ++step) {
      // A step of the group's rows has at most a line of scales.
      prefetch(scales_base, scales_ahead + step % group_rows * scales_pitch + step * step_lanes);
      Vec<float> dots[group_rows];
      x[step].multiply(decoder, codes, step * step_codes, dots);
      KILN_UNROLLED
      for (int i = 0; i < group_rows; ++i) {
        KILN_UNROLLED
        for (int line = 0; line < step_codes; line += line_bytes)
          prefetch(codes[i], step * step_codes + line + codes_ahead);
        const Vec<float> scale = decoder.scales(scales[i] + step * step_lanes);
        sums[i] = multiply_add(
            dots[i], Step::holds_scale_unit ? scale : scale * broadcast(scale_unit), sums[i]);
      }
    }
  }
};

template <class Step>
void multiply_groups(const Quantized& a, Index member, Index first, Index count, const Step* x,
                     float* sums) {
  const Decoder decoder{};
  const Index blocks = a.blocks();
  for (Index row = 0; row < count; row += group_rows) {
    Vec<float> lane_sums[group_rows];
    KILN_UNROLLED
    for (Vec<float>& sum : lane_sums) sum = zeros<float>();
    for (Index block = 0; block < blocks;) {
      Index length = smaller(RowGroup::most_blocks, blocks - block);
      if (length > step_lanes) length -= length % step_lanes;
      const RowGroup group(a, member, first + row, first + count - 1, block, length);
      group.add_steps(decoder, x + block / step_lanes, detail::ceil_div(length, step_lanes),
                      lane_sums);
      block += length;
    }
    KILN_UNROLLED
    for (int i = 0; i < group_rows; ++i) {
      if (row + i < count) sums[row + i] = add_lanes(lane_sums[i]);
    }
  }
}

template <class Vector>
struct Gemvs final : GemvMicrokernels<Vector> {
  using Step = std::conditional_t<std::is_same_v<Vector, Quantized>, IntegerStep, FloatStep>;

  Index decoded_bytes(Index blocks) const override {
    return detail::ceil_div(blocks, step_lanes) * Index{sizeof(Step)};
  }

  void decode(const Vector& x, Index member, Index blocks, void* steps) const override {
    const Decoder decoder{};
    for (Index step = 0; step * step_lanes < blocks; ++step)
      static_cast<Step*>(steps)[step].decode(decoder, x, member, step * step_lanes);
  }

  void multiply_rows(const Quantized& a, Index member, Index first, Index count, const void* steps,
                     float* sums) const override {
    multiply_groups(a, member, first, count, static_cast<const Step*>(steps), sums);
  }
};

constexpr GemvFamily family{&object<Gemvs<Quantized>>, &object<Gemvs<Strided<const half, 2>>>,
                            &object<Gemvs<Strided<const bfloat16, 2>>>,
                            &object<Gemvs<Strided<const float, 2>>>};

}  // namespace

KILN_TARGET_END

template <>
const GemvFamily& built_for<GemvFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
