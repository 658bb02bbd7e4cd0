#pragma once

// What a View must be to be an argument, and its normal form.

#include <complex>
#include <kiln/base/checker.hpp>
#include <kiln/base/types.hpp>
#include <kiln/detail/kokkos_compat.hpp>
#include <kiln/detail/space.hpp>
#include <kiln/half.hpp>

namespace kiln::detail {

template <class V>
inline constexpr bool is_view = Kokkos::is_view<V>::value;

template <class V>
using IfView = std::enable_if_t<is_view<V>>;

// -1 for anything but a View.
template <class V, class = void>
inline constexpr int rank_of = -1;
template <class V>
inline constexpr int rank_of<V, IfView<V>> = int(V::rank);

// The traits below let a wrong `Exec` or an argument that is no View pass, so that the one message
// about that is all there is.

template <class V, class = void>
struct ValueOf {
  using type = std::remove_const_t<std::remove_pointer_t<std::decay_t<V>>>;
};
template <class V>
struct ValueOf<V, IfView<V>> {
  using type = typename V::value_type;
};

template <class Exec, class V, class = void>
inline constexpr bool is_readable = true;
template <class Exec, class V>
inline constexpr bool is_readable<
    Exec, V, std::void_t<std::enable_if_t<is_instance<Exec>>, typename V::memory_space>> =
    Kokkos::SpaceAccessibility<Exec, typename V::memory_space>::accessible;

template <class V>
inline constexpr bool is_const_view = std::is_const_v<typename ValueOf<V>::type>;

template <class Exec, class V>
inline constexpr bool is_writable = is_readable<Exec, V> && !is_const_view<V>;

template <class T>
struct Own : std::conditional<is_kokkos_half<T>, half,
                              std::conditional_t<is_kokkos_bfloat16<T>, bfloat16, T>> {};
template <class T>
struct Own<Kokkos::complex<T>> : ops::Type<complex<T>> {};
template <class T>
struct Own<std::complex<T>> : ops::Type<complex<T>> {};

template <class T>
using OwnType = typename Own<T>::type;

template <class V>
using Element = OwnType<std::remove_const_t<typename ValueOf<V>::type>>;

// A complex result is returned in the type that V holds.
template <class V, class Value>
auto as_given(Value value) {
  if constexpr (is_complex<Value>) {
    return std::remove_const_t<typename ValueOf<V>::type>(value.re, value.im);
  } else {
    return value;
  }
}

template <class V>
KOKKOS_INLINE_FUNCTION auto* data_of([[maybe_unused]] const V& view) {
  using T = std::conditional_t<is_const_view<V>, const Element<V>, Element<V>>;
  if constexpr (is_view<V>) {
    return reinterpret_cast<T*>(view.data());
  } else {
    return static_cast<T*>(nullptr);
  }
}

// A default-constructed View would pass for an empty array, and the call would silently do nothing.
// An allocated View may be empty, and so may an unmanaged one.
template <class V>
void require_allocated(const Checker& c, const char* name, [[maybe_unused]] const V& view) {
  if constexpr (rank_of<V> >= 1) {
    bool is_set = view.data() != nullptr || view.use_count() > 0 || V::memory_traits::is_unmanaged;
    for (int axis = 0; axis < int(V::rank_dynamic); ++axis) is_set |= view.extent(axis) > 0;
    c.require(is_set, name, " is not allocated: it is a default-constructed View");
  }
}

// A View of a lower rank than `Rank` gains leading extents of 1.
template <int Rank, class V>
KOKKOS_INLINE_FUNCTION auto strided(const V& view) {
  Strided<std::remove_pointer_t<decltype(data_of(view))>, Rank> array;
  array.data = data_of(view);
  for (Index& extent : array.extent) extent = 1;
  if constexpr (rank_of < V >> 0) {
    constexpr int added = Rank - rank_of<V>;
    for (int axis = 0; axis < rank_of<V>; ++axis) {
      array.extent[added + axis] = static_cast<Index>(view.extent(axis));
      array.stride[added + axis] = static_cast<Index>(view.stride(axis));
    }
  }
  return array;
}

// An input of rank 2 serves every matrix of a batch.
template <class V>
auto for_batch(const V& view, Index batch) {
  auto matrices = strided<3>(view);
  if (rank_of<V> == 2) matrices.extent[0] = batch;
  return matrices;
}

// A View of one right-hand side gains a last extent of 1.
template <int Rank, bool One, class V>
KOKKOS_INLINE_FUNCTION auto right_sides(const V& view) {
  if constexpr (One) {
    const auto rows = strided<Rank - 1>(view);
    decltype(strided<Rank>(view)) array;
    array.data = rows.data;
    for (int axis = 0; axis < Rank; ++axis) {
      array.extent[axis] = axis < Rank - 1 ? rows.extent[axis] : 1;
      array.stride[axis] = axis < Rank - 1 ? rows.stride[axis] : 1;
    }
    return array;
  } else {
    return strided<Rank>(view);
  }
}

}  // namespace kiln::detail
