#pragma once

#include <cstdint>
#include <kiln/base/function.hpp>
#include <type_traits>

namespace kiln {

using Index = std::int64_t;

/// Borrowed memory with an extent and a stride, in elements, for each index. Every View becomes one
/// of these, so a kernel is compiled once per element type and not once per layout.
template <class T, int Rank>
struct Strided {
  T* data = nullptr;
  Index extent[Rank] = {};
  Index stride[Rank] = {};

  template <class... Indices>
  KILN_FUNCTION T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank);
    Index offset = 0;
    int axis = 0;
    ((offset += static_cast<Index>(indices) * stride[axis++]), ...);
    return data[offset];
  }

  KILN_FUNCTION Index size() const {
    Index count = 1;
    for (int axis = 0; axis < Rank; ++axis) count *= extent[axis];
    return count;
  }

  /// The same memory as elements of another type of the same size.
  template <class U>
  KILN_FUNCTION Strided<U, Rank> as() const {
    static_assert(sizeof(U) == sizeof(T));
    Strided<U, Rank> other;
    other.data = reinterpret_cast<U*>(data);
    for (int axis = 0; axis < Rank; ++axis) {
      other.extent[axis] = extent[axis];
      other.stride[axis] = stride[axis];
    }
    return other;
  }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T> && !std::is_const_v<T>>>
  KILN_FUNCTION operator Strided<U, Rank>() const {
    return as<U>();
  }
};

/// Contiguous memory whose last index runs fastest.
template <class T, class... Extents>
KILN_FUNCTION Strided<T, sizeof...(Extents)> row_major(T* data, Extents... extents) {
  constexpr int rank = sizeof...(Extents);
  Strided<T, rank> array{data, {static_cast<Index>(extents)...}, {}};
  Index stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    array.stride[axis] = stride;
    stride *= array.extent[axis];
  }
  return array;
}

/// Fixes the first index.
template <class T, int Rank>
KILN_FUNCTION Strided<T, Rank - 1> slice(const Strided<T, Rank>& array, Index index) {
  Strided<T, Rank - 1> part;
  part.data = array.data + index * array.stride[0];
  for (int axis = 1; axis < Rank; ++axis) {
    part.extent[axis - 1] = array.extent[axis];
    part.stride[axis - 1] = array.stride[axis];
  }
  return part;
}

/// Swaps the last two indices.
template <class T, int Rank>
KILN_FUNCTION Strided<T, Rank> transposed(const Strided<T, Rank>& array) {
  Strided<T, Rank> swapped = array;
  for (int axis = 0; axis < 2; ++axis) {
    swapped.extent[Rank - 1 - axis] = array.extent[Rank - 2 + axis];
    swapped.stride[Rank - 1 - axis] = array.stride[Rank - 2 + axis];
  }
  return swapped;
}

namespace detail {

KILN_FUNCTION constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }
KILN_FUNCTION constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

template <class T, int Rank>
KILN_FUNCTION bool lies_by_rows(const Strided<T, Rank>& matrix) {
  return matrix.stride[Rank - 1] <= matrix.stride[Rank - 2];
}

// Whether neighbours in memory belong to different matrices, as in a plain View<T***> on CUDA.
template <class T>
KILN_FUNCTION bool is_batch_fastest(const Strided<T, 3>& matrices) {
  return matrices.extent[0] > 1 && matrices.stride[0] < matrices.stride[1] &&
         matrices.stride[0] < matrices.stride[2];
}

template <class T>
KILN_FUNCTION Strided<T, 3> batch_of_one(const Strided<T, 2>& x) {
  return {x.data, {1, x.extent[0], x.extent[1]}, {0, x.stride[0], x.stride[1]}};
}

// The last row first. This is the only source of negative strides.
template <class T>
KILN_FUNCTION Strided<T, 2> upside_down(Strided<T, 2> matrix) {
  if (matrix.size() > 0) matrix.data += (matrix.extent[0] - 1) * matrix.stride[0];
  matrix.stride[0] = -matrix.stride[0];
  return matrix;
}

}  // namespace detail

/// Up to `count` values of the first index from `first` on, cut off at its end.
template <class T, int Rank>
KILN_FUNCTION Strided<T, Rank> segment(Strided<T, Rank> array, Index first, Index count) {
  array.data += first * array.stride[0];
  array.extent[0] = detail::smaller(count, array.extent[0] - first);
  return array;
}

/// Up to `rows` by `columns` elements from (row, column) on, in the last two indices, cut off at
/// the edges.
template <class T, int Rank>
KILN_FUNCTION Strided<T, Rank> block(Strided<T, Rank> array, Index row, Index column, Index rows,
                                     Index columns) {
  array.data += row * array.stride[Rank - 2] + column * array.stride[Rank - 1];
  array.extent[Rank - 2] = detail::smaller(rows, array.extent[Rank - 2] - row);
  array.extent[Rank - 1] = detail::smaller(columns, array.extent[Rank - 1] - column);
  return array;
}

}  // namespace kiln
