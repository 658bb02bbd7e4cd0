#pragma once

// The argument checks that the operations on NVFP4 share.

#include <kiln/base/checker.hpp>
#include <kiln/base/nvfp4_array.hpp>

namespace kiln::detail {

struct Nvfp4Names {
  const char *values, *scales, *global_scale;
};

inline constexpr Nvfp4Names names_of_a{"a.values", "a.scales", "a.global_scale"};
inline constexpr Nvfp4Names names_of_x{"x.values", "x.scales", "x.global_scale"};
inline constexpr Nvfp4Names names_of_q{"q.values", "q.scales", "q.global_scale"};

// `values` is what sets the extents that `array` should have.
template <class T, int Rank, class Byte, class... Wanted>
void expect_extents(const Checker& c, const char* name, const Strided<T, Rank>& array,
                    const char* values_name, const Strided<Byte, 3>& values, Wanted... wanted) {
  const Strided<T, Rank> shape = row_major(array.data, wanted...);
  c.require(std::equal(shape.extent, shape.extent + Rank, array.extent), name, " is ",
            extents(array), ", batch first, but ", values_name, extents(values), " needs ",
            extents(shape));
}

template <class T>
void expect_scale_extents(const Checker& c, const char* name, const Strided<T, 2>& scale,
                          Index batch, Index rows) {
  c.require((scale.extent[0] == 1 || scale.extent[0] == batch) &&
                (scale.extent[1] == 1 || scale.extent[1] == rows),
            name, " is ", extents(scale), " but (batch, rows) is (", batch, ", ", rows,
            "); each extent must be that or 1");
}

// The parts exist and fit each other.
template <class Byte>
void check_parts(const Checker& c, const Nvfp4Names& names, const Nvfp4Array<Byte>& q) {
  c.input(names.values, q.values);
  const Index k = 2 * q.values.extent[2];
  c.require(k % nvfp4_block == 0, names.values, " has ", k / 2, " bytes a row, so k is ", k,
            ", which is not a multiple of ", nvfp4_block);
  if (q.is_tiled()) {
    const auto [batch, lines, width] = q.scales.extent;
    const Index needed = tiled_scale_bytes(q.rows(), k);
    c.require(batch == q.batch() && lines * width >= needed, names.scales, " holds ", batch, " x ",
              lines * width, " bytes but ", names.values, extents(q.values), " needs ", q.batch(),
              " x ", needed, " in the tiled layout");
    c.require(lines <= 1 || q.scales.stride[1] == width * q.scales.stride[2], names.scales,
              " is tiled, so it must be flat, or row-major without padding");
  } else {
    expect_extents(c, names.scales, q.scales, names.values, q.values, q.batch(), q.rows(),
                   q.blocks());
  }
  c.input(names.scales, q.scales);
  const auto& global = q.scaling.global.array;
  c.input(names.global_scale, global);
  if (global.data != nullptr)
    expect_scale_extents(c, names.global_scale, global, q.batch(), q.rows());
}

template <class Y, class Byte>
void check_apart(const Checker& c, const char* name, const Y& y, const Nvfp4Names& names,
                 const Nvfp4Array<Byte>& q) {
  c.apart(name, y, names.values, q.values);
  c.apart(name, y, names.scales, q.scales);
  c.apart(name, y, names.global_scale, q.scaling.global.array);
}

}  // namespace kiln::detail
