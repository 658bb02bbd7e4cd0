#pragma once

#include <gtest/gtest.h>

#include <kiln/kiln.hpp>

#include "support/kokkos_instance.hpp"
#include "support/reference.hpp"

namespace kiln::support {

using Values = std::vector<double>;
using Rows = Kokkos::View<std::uint8_t**, Kokkos::LayoutRight>;

// Visits a host View of rank 0 to 3 in row-major order.
template <class View, class Visit>
void for_each_element(const View& view, const Visit& visit) {
  for (std::size_t i = 0; i < view.extent(0); ++i) {
    for (std::size_t j = 0; j < view.extent(1); ++j) {
      if constexpr (int(View::rank) == 0) visit(view());
      if constexpr (int(View::rank) == 1) visit(view(i));
      if constexpr (int(View::rank) == 2) visit(view(i, j));
      if constexpr (int(View::rank) == 3) {
        for (std::size_t k = 0; k < view.extent(2); ++k) visit(view(i, j, k));
      }
    }
  }
}

template <class View, class... Extents>
View make_view(const Values& values, Extents... extents) {
  View view("test", extents...);
  const auto host = Kokkos::create_mirror_view(view);
  std::size_t at = 0;
  for_each_element(host, [&](auto& element) {
    element = from_double<typename View::value_type>(values[at++ % values.size()]);
  });
  Kokkos::deep_copy(view, host);
  return view;
}

template <class View>
Values values_of(const View& view) {
  Kokkos::fence();
  Values values;
  for_each_element(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view),
                   [&](const auto& element) {
                     using Via = std::conditional_t<sizeof(element) == 2, float, double>;
                     values.push_back(static_cast<Via>(element));
                   });
  return values;
}

}  // namespace kiln::support
