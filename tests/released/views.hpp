#pragma once

// The tests in this folder are programs written against a release, so they use nothing of Kiln's
// but its installed headers. Add to them as the interface grows, and change nothing that is there.

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <vector>

namespace released {

using Exec = Kokkos::DefaultExecutionSpace;
using Numbers = std::vector<double>;

// A row-major View that repeats `pattern` until it is full.
template <class Data, class... Extents>
auto filled(const Numbers& pattern, Extents... extents) {
  Kokkos::View<Data, Kokkos::LayoutRight> view("view", static_cast<std::size_t>(extents)...);
  using T = typename decltype(view)::value_type;
  const auto host = Kokkos::create_mirror_view(view);
  for (std::size_t i = 0; i < host.size(); ++i)
    host.data()[i] = static_cast<T>(static_cast<float>(pattern[i % pattern.size()]));
  Kokkos::deep_copy(view, host);
  return view;
}

// The elements of a contiguous View.
template <class View>
Numbers numbers(const View& view) {
  Kokkos::fence();
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  Numbers all(host.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<float>(host.data()[i]);
  return all;
}

template <class View>
void expect_near(const View& view, const Numbers& expected) {
  const Numbers found = numbers(view);
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    EXPECT_NEAR(found[i], expected[i], 1e-5) << "at " << i;
}

}  // namespace released
