#pragma once

// Conversions to and from NVFP4, and the search for its global scale.

#include <cfloat>
#include <kiln/base/nvfp4_checks.hpp>
#include <kiln/base/nvfp4_codes.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

template <class In>
struct QuantizeProblem {
  Strided<const In, 3> x;  ///< (batch, m, k)
  Nvfp4Array<std::uint8_t> q;
};

template <class Out>
struct DequantizeProblem {
  Nvfp4Array<const std::uint8_t> q;
  Strided<Out, 3> y;  ///< (batch, m, k)
};

template <class In>
struct GlobalScaleProblem {
  Strided<const In, 3> x;   ///< (batch, m, k)
  Strided<float, 2> scale;  ///< (batch, m); an extent of 1 is shared.

  KILN_FUNCTION float& scale_of(Index member, Index row) const {
    return scale(scale.extent[0] == 1 ? 0 : member, scale.extent[1] == 1 ? 0 : row);
  }
};

namespace detail {

// The rows and the blocks that have a scale, with the padding of tiled ones.
template <class Byte>
Index padded_rows(const Nvfp4Array<Byte>& q) {
  return q.is_tiled() ? ceil_div(q.rows(), scale_tile_rows) * scale_tile_rows : q.rows();
}
template <class Byte>
Index padded_blocks(const Nvfp4Array<Byte>& q) {
  return q.is_tiled() ? ceil_div(q.blocks(), scale_tile_blocks) * scale_tile_blocks : q.blocks();
}

// The code of a block's scale, given its largest magnitude.
KILN_FUNCTION unsigned block_scale_for(double largest, const GlobalScale& global, Index member,
                                       Index row) {
  if (!ieee::is_finite(largest) || !global.is_usable(member, row)) return e4m3_nan;
  return encode_e4m3(global.solve(largest, largest_e2m1, member, row));
}

// The global scale for a largest magnitude that is not 0.
KILN_FUNCTION float global_scale_for(double largest) {
  const double scale = ieee::divide(largest, largest_e2m1 * largest_e4m3);
  return scale < FLT_MIN ? FLT_MIN : scale > FLT_MAX ? FLT_MAX : static_cast<float>(scale);
}

// For a host. A GPU's scales could be checked only by waiting for it, so there a bad one makes its
// blocks NaN.
inline void check_global_scales(const Nvfp4Array<std::uint8_t>& q) {
  const GlobalScale& global = q.scaling.global;
  for (Index at = 0; at < global.array.size() && q.values.size() > 0; ++at) {
    const Index member = at / global.array.extent[1];
    const Index row = at % global.array.extent[1];
    Checker("kiln::quantize")
        .require(global.is_usable(member, row), "q.global_scale is ", global(member, row), " at (",
                 member, ", ", row,
                 "); it must be positive and finite, as find_global_scale makes it");
  }
}

// Of a tensor and its quantised form.
template <class T, class Byte>
void check_pair(const Checker& c, const char* name, const Strided<T, 3>& plain,
                const Nvfp4Array<Byte>& q) {
  c.require(plain.extent[2] % nvfp4_block == 0, name, " has ", plain.extent[2],
            " values a row, which is not a multiple of ", nvfp4_block);
  check_parts(c, names_of_q, q);
  expect_extents(c, name, plain, "q.values", q.values, q.batch(), q.rows(),
                 q.blocks() * nvfp4_block);
  c.input(name, plain);
  check_apart(c, name, plain, names_of_q, q);
}

}  // namespace detail

namespace ops {

using Unquantized = List<half, bfloat16, float, double>;

struct Quantize {
  static constexpr const char* portable_name = "kiln::portable::quantize";
  using Problems = Each<QuantizeProblem, Unquantized>;

  template <class In>
  static void check(const QuantizeProblem<In>& p) {
    const detail::Checker c("kiln::quantize");
    detail::check_pair(c, "x", p.x, p.q);
    c.output("q.values", p.q.values);
    c.output("q.scales", p.q.scales);
    const GlobalScale& global = p.q.scaling.global;
    c.apart("q.values", p.q.values, "q.scales", p.q.scales);
    c.apart("q.values", p.q.values, "q.global_scale", global.array);
    c.apart("q.scales", p.q.scales, "q.global_scale", global.array);
    c.require(global.array.data != nullptr || global.is_usable(0, 0), "q.global_scale is ",
              global.value, "; it must be positive and finite");
  }
};

struct Dequantize {
  static constexpr const char* portable_name = "kiln::portable::dequantize";
  using Problems = Each<DequantizeProblem, Unquantized>;

  template <class Out>
  static void check(const DequantizeProblem<Out>& p) {
    const detail::Checker c("kiln::dequantize");
    detail::check_pair(c, "y", p.y, p.q);
    c.output("y", p.y);
  }
};

struct FindGlobalScale {
  static constexpr const char* portable_name = "kiln::portable::find_global_scale";
  using Problems = Each<GlobalScaleProblem, Unquantized>;

  template <class In>
  static void check(const GlobalScaleProblem<In>& p) {
    const detail::Checker c("kiln::find_global_scale");
    detail::expect_scale_extents(c, "scale", p.scale, p.x.extent[0], p.x.extent[1]);
    c.input("x", p.x);
    c.output("scale", p.scale);
    c.apart("scale", p.scale, "x", p.x);
  }
};

}  // namespace ops
}  // namespace kiln
