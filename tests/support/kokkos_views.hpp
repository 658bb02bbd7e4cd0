#pragma once

// Strided arrays as Views.

#include <kiln/base/scalar.hpp>

#include "support/kokkos_instance.hpp"

namespace kiln::support {

// Views hold the complex numbers that applications have.
template <class T>
struct InView : std::conditional<detail::is_complex<T>, Kokkos::complex<detail::Real<T>>, T> {};
template <class T>
struct InView<const T> : std::add_const<typename InView<T>::type> {};

template <class Own, int Rank>
auto view(const Strided<Own, Rank>& own) {
  using T = typename InView<Own>::type;
  const Strided<T, Rank> array = own.template as<T>();
  using Data = std::conditional_t<Rank == 1, T*, std::conditional_t<Rank == 2, T**, T***>>;
  const Index* e = array.extent;
  const Index* s = array.stride;
  using View = Kokkos::View<Data, Kokkos::LayoutStride, Exec, Kokkos::MemoryUnmanaged>;
  if constexpr (Rank == 1) {
    return View(array.data, Kokkos::LayoutStride(e[0], s[0]));
  } else if constexpr (Rank == 2) {
    return View(array.data, Kokkos::LayoutStride(e[0], s[0], e[1], s[1]));
  } else {
    return View(array.data, Kokkos::LayoutStride(e[0], s[0], e[1], s[1], e[2], s[2]));
  }
}

template <class T>
auto scalar(T* value) {
  using Held = typename InView<T>::type;
  return Kokkos::View<Held, Exec, Kokkos::MemoryUnmanaged>(reinterpret_cast<Held*>(value));
}

}  // namespace kiln::support
