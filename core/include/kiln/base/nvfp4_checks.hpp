#pragma once

// The argument checks of the operations on NVFP4.

#include <kiln/base/checker.hpp>
#include <kiln/base/problems.hpp>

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

template <class Out>
void check_matrix_and_y(const Checker& c, const Nvfp4Array<const std::uint8_t>& a,
                        const Strided<Out, 2>& y) {
  check_parts(c, names_of_a, a);
  expect_extents(c, "y", y, "a.values", a.values, a.batch(), a.rows());
  c.output("y", y);
  check_apart(c, "y", y, names_of_a, a);
}

template <class Out>
void check(const GemvProblem<Out>& p) {
  const Checker c("kiln::gemv");
  const auto a = matrix_of(p);
  const auto x = vector_of(p);
  check_matrix_and_y(c, a, p.y);
  expect_extents(c, "x.values", p.x_values, "a.values", a.values, a.batch(), a.values.extent[2]);
  if (!x.is_tiled())
    expect_extents(c, "x.scales", p.x_scales, "a.values", a.values, a.batch(), a.blocks());
  check_parts(c, names_of_x, x);
  check_apart(c, "y", p.y, names_of_x, x);
}

template <class In, class Out>
void check(const WeightGemvProblem<In, Out>& p) {
  const Checker c("kiln::gemv");
  check_matrix_and_y(c, p.a, p.y);
  expect_extents(c, "x", p.x, "a.values", p.a.values, p.a.batch(), p.a.blocks() * nvfp4_block);
  c.input("x", p.x);
  c.apart("y", p.y, "x", p.x);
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

template <class In>
void check(const QuantizeProblem<In>& p) {
  const Checker c("kiln::quantize");
  check_pair(c, "x", p.x, p.q);
  c.output("q.values", p.q.values);
  c.output("q.scales", p.q.scales);
  const GlobalScale& global = p.q.scaling.global;
  c.apart("q.values", p.q.values, "q.scales", p.q.scales);
  c.apart("q.values", p.q.values, "q.global_scale", global.array);
  c.apart("q.scales", p.q.scales, "q.global_scale", global.array);
  c.require(global.array.data != nullptr || global.is_usable(0, 0), "q.global_scale is ",
            global.value, "; it must be positive and finite");
}

template <class Out>
void check(const DequantizeProblem<Out>& p) {
  const Checker c("kiln::dequantize");
  check_pair(c, "y", p.y, p.q);
  c.output("y", p.y);
}

template <class In>
void check(const GlobalScaleProblem<In>& p) {
  const Checker c("kiln::find_global_scale");
  expect_scale_extents(c, "scale", p.scale, p.x.extent[0], p.x.extent[1]);
  c.input("x", p.x);
  c.output("scale", p.scale);
  c.apart("scale", p.scale, "x", p.x);
}

}  // namespace kiln::detail
