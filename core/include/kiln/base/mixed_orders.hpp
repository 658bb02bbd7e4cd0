#pragma once

// A batch of matrices of different orders, free of Kokkos. The matrices lie back to back in one
// vector, each row by row. So do the rows of their right-hand sides.

#include <algorithm>
#include <kiln/base/strided.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace kiln {

struct MixedMember {
  Index first_entry = 0;
  Index first_row = 0;
  int order = 0;
  int index = 0;  ///< Its place in the batch.
};

/// A table of members in batch order. Throws std::invalid_argument for a negative order.
inline std::vector<MixedMember> mixed_members(const std::vector<int>& orders) {
  std::vector<MixedMember> members;
  members.reserve(orders.size());
  MixedMember next;
  for (const int order : orders) {
    if (order < 0) {
      throw std::invalid_argument("kiln::MixedBatch: matrix " + std::to_string(next.index) +
                                  " has order " + std::to_string(order));
    }
    next.order = order;
    members.push_back(next);
    next = {next.first_entry + Index{order} * order, next.first_row + order, 0, next.index + 1};
  }
  return members;
}

inline std::vector<MixedMember> largest_first(std::vector<MixedMember> members) {
  std::sort(members.begin(), members.end(), [](const MixedMember& a, const MixedMember& b) {
    return a.order != b.order ? a.order > b.order : a.index < b.index;
  });
  return members;
}

/// Borrows two copies of a table that is sorted `largest_first`. The default stands for a batch
/// that is not mixed.
struct MixedOrders {
  const MixedMember* members = nullptr;  ///< Where kernels can read it.
  const MixedMember* on_host = nullptr;
  Index count = -1;
  Index largest = 0;
  Index entries = 0;
  Index rows = 0;

  static MixedOrders of(const MixedMember* members, const MixedMember* on_host, Index count) {
    MixedOrders all{members, on_host, count, count > 0 ? on_host[0].order : 0};
    for (Index at = 0; at < count; ++at) {
      all.entries += Index{on_host[at].order} * on_host[at].order;
      all.rows += on_host[at].order;
    }
    return all;
  }

  KILN_FUNCTION explicit operator bool() const { return count >= 0; }

  // The rest is for kernels, and serves a batch that is not mixed as well.

  KILN_FUNCTION Index index(Index at) const { return *this ? members[at].index : at; }

  // `all` is (1, 1, entries), or its transpose for the transposes of the matrices.
  template <class T>
  KILN_FUNCTION Strided<T, 2> matrix(const Strided<T, 3>& all, Index at) const {
    if (!*this) return slice(all, at);
    const Index n = members[at].order;
    const bool by_rows = all.extent[1] == 1;
    const Index step = by_rows ? all.stride[2] : all.stride[1];
    return {all.data + members[at].first_entry * step,
            {n, n},
            {by_rows ? n * step : step, by_rows ? step : n * step}};
  }

  template <class T>
  KILN_FUNCTION Strided<T, 2> right_sides(const Strided<T, 3>& all, Index at) const {
    if (!*this) return slice(all, at);
    return segment(slice(all, 0), members[at].first_row, members[at].order);
  }
};

}  // namespace kiln
