#pragma once

#include <kiln/base/nvfp4_codes.hpp>

#include "runtime/trials.hpp"

namespace kiln::cuda::check {

// A batch of NVFP4 matrices on the device, and their values. The scales are 1/2, 1 or 2, so float
// sums the products of two rows exactly.
struct KnownNvfp4 {
  Nvfp4Array<const std::uint8_t> array;
  std::vector<float> values;

  KnownNvfp4(Trials& trials, Index members, Index rows, Index k, ScaleLayout layout)
      : values(members * rows * k) {
    const bool tiled = layout == ScaleLayout::tiled;
    const Index scale_bytes = tiled ? tiled_scale_bytes(rows, k) : k / nvfp4_block;
    std::vector<std::uint8_t> codes(values.size() / 2);
    std::vector<std::uint8_t> scales(members * (tiled ? 1 : rows) * scale_bytes);
    for (Index i = 0; i < static_cast<Index>(codes.size()); ++i)
      codes[i] = scattered(i * rows, 256);
    for (Index i = 0; i < static_cast<Index>(scales.size()); ++i)
      scales[i] = 0x30 + 8 * scattered(i * rows, 3);
    array = {row_major(codes.data(), members, rows, k / 2),
             row_major(scales.data(), members, tiled ? 1 : rows, scale_bytes),
             {{}, layout}};
    for (Index i = 0; i < static_cast<Index>(values.size()); ++i) {
      const auto scale = array.scale_row(i / k / rows, i / k % rows)[i % k / nvfp4_block];
      values[i] = static_cast<float>(detail::doubled_e2m1(codes[i / 2] >> i % 2 * 4)) / 2 *
                  detail::decode_e4m3(scale);
    }
    array.values.data = trials.upload(codes);
    array.scales.data = trials.upload(scales);
  }

  // The same numbers on the device, unquantised.
  template <class T>
  Strided<const T, 2> as(Trials& trials) const {
    std::vector<T> numbers(values.size());
    std::transform(values.begin(), values.end(), numbers.begin(), detail::convert<T, float>);
    return row_major(trials.upload(numbers), array.batch() * array.rows(),
                     array.blocks() * nvfp4_block);
  }
};

}  // namespace kiln::cuda::check
