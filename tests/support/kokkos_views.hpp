#pragma once

// Strided arrays as Views.

#include <kiln/base/strided.hpp>

#include "support/kokkos_instance.hpp"

namespace kiln::support {

template <class T, int Rank>
auto view(const Strided<T, Rank>& array) {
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
  return Kokkos::View<T, Exec, Kokkos::MemoryUnmanaged>(value);
}

}  // namespace kiln::support
