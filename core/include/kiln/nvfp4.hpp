#pragma once

#include <kiln/base/nvfp4_checks.hpp>
#include <kiln/detail/views.hpp>

namespace kiln {

/// Marks a global scale that divides, as in `Nvfp4{values, scales, Reciprocal{scale}}`.
template <class Scale>
struct Reciprocal {
  Scale scale;
};

template <class Scale>
Reciprocal(Scale) -> Reciprocal<Scale>;

/// An NVFP4 tensor. An element is its value, times its block's scale, times the global scale.
template <class Values, class Scales, class Global = float>
struct Nvfp4 {
  /// A View of std::uint8_t with two e2m1 codes a byte, the even index in the low nibble.
  Values values;
  /// A View of std::uint8_t with one e4m3fn code for every sixteen values of a row. Tiled scales
  /// may be flat, with `tiled_scale_bytes` for each matrix.
  Scales scales;
  /// A number, a View of float, or a `Reciprocal` of either. A View of rank 1 follows the first
  /// index of `values`, and one of rank 2 is (batch, m). An extent of 1 is shared.
  Global global_scale = 1;
  ScaleLayout layout = ScaleLayout::row_major;
};

template <class Values, class Scales>
Nvfp4(Values, Scales) -> Nvfp4<Values, Scales>;
template <class Values, class Scales, class Global>
Nvfp4(Values, Scales, Global) -> Nvfp4<Values, Scales, Global>;
template <class Values, class Scales, class Global>
Nvfp4(Values, Scales, Global, ScaleLayout) -> Nvfp4<Values, Scales, Global>;

namespace detail {

template <class T>
inline constexpr bool is_nvfp4 = false;
template <class... Parts>
inline constexpr bool is_nvfp4<Nvfp4<Parts...>> = true;

template <class Exec, class... V>
inline constexpr bool are_readable_bytes = ((std::is_same_v<Element<V>, std::uint8_t> &&
                                             is_readable<Exec, V>)&&...);

// A View of global scales as (batch, m), for a tensor of this rank.
template <int TensorRank, class V>
auto scale_array(const V& view) {
  return rank_of<V> == 1 && TensorRank == 3 ? transposed(strided<2>(view)) : strided<2>(view);
}

template <class Exec, int TensorRank, class Global>
GlobalScale global_scale_of(const Global& global) {
  if constexpr (std::is_arithmetic_v<Global>) {
    return {static_cast<float>(global)};
  } else {
    static_assert(rank_of<Global> >= 0 && rank_of<Global> <= 2,
                  "kiln::Nvfp4: global_scale must be a number, or a View of rank 0, 1 or 2; the "
                  "layout comes after it");
    static_assert(std::is_same_v<Element<Global>, float> && is_readable<Exec, Global>,
                  "kiln::Nvfp4: global_scale must hold float and be accessible from exec");
    return {1, scale_array<TensorRank>(global)};
  }
}

template <class Exec, int TensorRank, class Scale>
GlobalScale global_scale_of(const Reciprocal<Scale>& reciprocal) {
  GlobalScale global = global_scale_of<Exec, TensorRank>(reciprocal.scale);
  global.divides = !global.divides;
  return global;
}

template <class T>
inline constexpr bool holds_view = is_view<T>;
template <class T>
inline constexpr bool holds_view<Reciprocal<T>> = holds_view<T>;

// As a batch of matrices. `Byte` says whether it may be written.
template <class Byte, class Exec, class Q>
Nvfp4Array<Byte> nvfp4_array(const Checker& c, const Nvfp4Names& names, const Q& q) {
  constexpr int rank = rank_of<decltype(q.values)>;
  constexpr int scale_rank = rank_of<decltype(q.scales)>;
  static_assert(
      rank >= 1 && rank <= 3 && scale_rank >= 1 && (scale_rank == rank || scale_rank == rank - 1),
      "kiln::Nvfp4: values and scales must be Views of one rank from 1 to 3; tiled "
      "scales may have one index less");
  static_assert(
      are_readable_bytes<Exec, decltype(q.values), decltype(q.scales)>,
      "kiln::Nvfp4: values and scales must hold std::uint8_t and be accessible from exec");
  require_allocated(c, names.values, q.values);
  require_allocated(c, names.scales, q.scales);
  Nvfp4Array<Byte> array{strided<3>(q.values),
                         strided<3>(q.scales),
                         {global_scale_of<Exec, rank>(q.global_scale), q.layout}};
  if (rank == 3 && scale_rank == 2) {
    std::swap(array.scales.extent[0], array.scales.extent[1]);
    std::swap(array.scales.stride[0], array.scales.stride[1]);
  }
  // An empty View must not pass for a global scale of 1.
  c.require(!holds_view<decltype(q.global_scale)> || array.values.size() == 0 ||
                array.scaling.global.array.data != nullptr,
            names.global_scale, " is not allocated");
  return array;
}

}  // namespace detail
}  // namespace kiln
