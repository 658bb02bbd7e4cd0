#pragma once

// NVFP4 operands for the cases.

#include "cases/fixture.hpp"

namespace kiln::support {

using Bytes = std::vector<std::uint8_t>;

// A global scale: `values` is a number on the host if `extents` is zero, else an array.
struct Global {
  std::vector<float> values{1};
  std::array<Index, 2> extents{};
  bool divides = false;

  double at(Index i, Index j) const {
    const double value = values[(extents[0] > 1 ? i : 0) * extents[1] + (extents[1] > 1 ? j : 0)];
    return divides ? 1 / value : value;
  }

  // Puts an array's values into `memory`, which has its extents.
  GlobalScale in(const Array<float, 2>& memory) const {
    if (memory.size() == 0) return {values[0], {}, divides};
    return {NAN, *memory.set(values), divides};
  }
};

// Any byte but NaN, with a magnitude up to `largest`.
inline void randomise(Bytes& bytes, std::uint64_t seed, unsigned largest) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const std::uint64_t bits = random_bits(seed, i);
    bytes[i] = static_cast<std::uint8_t>((bits & 0x80) | (bits >> 8) % (largest + 1));
  }
}

// A batch of matrices in the target's memory.
struct Nvfp4Operand {
  Array<std::uint8_t, 3> values, scales;
  Array<float, 2> global;
  Nvfp4Array<const std::uint8_t> array;

  Nvfp4Operand(const Target& target, const std::array<Index, 3>& e, const Bytes& value_codes,
               const Bytes& scale_codes, const Global& scale, bool tiles, Layout layout)
      : values(target, {e[0], e[1], e[2] / 2}, layout),
        scales(target, {e[0], tiles ? 1 : e[1], tiles ? tiled_size(e[1], e[2] / 16) : e[2] / 16},
               layout),
        global(target, scale.extents, layout),
        array{*values.set(value_codes),
              *scales.set(tiles ? tiled(scale_codes, e[0], e[1], e[2] / 16, 0x7F) : scale_codes),
              {scale.in(global), tiles ? ScaleLayout::tiled : ScaleLayout::row_major}} {}
};

}  // namespace kiln::support
