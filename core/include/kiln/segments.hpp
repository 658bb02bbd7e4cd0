#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/ops/segmented/problem.hpp>

namespace kiln {

/// Cuts a vector into segments, as the row offsets of a CSR matrix do: segment i is its elements
/// from offsets(i) up to offsets(i + 1).
template <class View>
struct Segments {
  View offsets;
};

template <class View>
Segments(View) -> Segments<View>;

namespace detail {

template <class Exec, class View>
auto offsets_of(const Checker& c, const Segments<View>& segments) {
  static_assert(rank_of<View> == 1 && is_integer<Element<View>>,
                "kiln::Segments: offsets must be a View of rank 1, of 32- or 64-bit integers");
  static_assert(is_readable<Exec, View>, "kiln::Segments: offsets must be accessible from exec");
  require_allocated(c, "offsets", segments.offsets);
  return Offsets(strided<1>(segments.offsets));
}

}  // namespace detail
}  // namespace kiln
