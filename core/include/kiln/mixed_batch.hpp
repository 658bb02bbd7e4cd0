#pragma once

#include <kiln/base/mixed_orders.hpp>
#include <kiln/detail/views.hpp>

namespace kiln {

/// The orders of a batch of matrices of different sizes. The matrices lie back to back in one View
/// of `entries()` elements, each row by row, and their right-hand sides in one of `rows()` rows.
///
/// Make it once and use it for many calls. Like a View, it is cheap to copy, can be captured by a
/// kernel, must outlive the work that uses it, and must be gone before Kokkos::finalize.
template <class MemorySpace>
class MixedBatch {
 public:
  using memory_space = MemorySpace;

  /// Waits for `exec`. Throws std::invalid_argument for a negative order.
  template <class Exec>
  MixedBatch(const Exec& exec, const std::vector<int>& orders) {
    const std::vector<MixedMember> members = mixed_members(orders);
    const std::vector<MixedMember> sorted = largest_first(members);
    const auto name = Kokkos::view_alloc(Kokkos::WithoutInitializing, "kiln::MixedBatch");
    on_host_ = decltype(on_host_)(name, 2 * members.size());
    table_ = decltype(table_)(name, 2 * members.size());
    MixedMember* const middle = std::copy(members.begin(), members.end(), on_host_.data());
    std::copy(sorted.begin(), sorted.end(), middle);
    if constexpr (detail::is_host<Exec> && detail::is_readable<Exec, MixedBatch>) {
      std::copy_n(on_host_.data(), on_host_.size(), table_.data());
    } else {
      Kokkos::deep_copy(exec, table_, on_host_);
    }
    detail::fence(exec, "kiln::MixedBatch");
    orders_ =
        MixedOrders::of(table_.data() + members.size(), middle, static_cast<Index>(members.size()));
  }

  KOKKOS_INLINE_FUNCTION Index size() const { return orders_.count; }
  KOKKOS_INLINE_FUNCTION Index entries() const { return orders_.entries; }
  KOKKOS_INLINE_FUNCTION Index rows() const { return orders_.rows; }

  // These work on the host, and in kernels that can read `MemorySpace`.

  KOKKOS_INLINE_FUNCTION int order(Index matrix) const { return member(matrix).order; }
  KOKKOS_INLINE_FUNCTION Index first_row(Index matrix) const { return member(matrix).first_row; }
  /// Where a matrix has its entry (i, j).
  KOKKOS_INLINE_FUNCTION Index entry(Index matrix, Index i, Index j) const {
    return member(matrix).first_entry + i * order(matrix) + j;
  }

  /// For the Kokkos-free CUDA interface.
  const MixedOrders& orders() const { return orders_; }

 private:
  KOKKOS_INLINE_FUNCTION const MixedMember& member(Index matrix) const {
#ifdef KILN_COMPILING_FOR_DEVICE
    return table_.data()[matrix];
#else
    return on_host_.data()[matrix];
#endif
  }

  // In batch order, and then largest first.
  Kokkos::View<MixedMember*, MemorySpace> table_;
  Kokkos::View<MixedMember*, Kokkos::HostSpace> on_host_;
  MixedOrders orders_;
};

template <class Exec>
MixedBatch(const Exec&, const std::vector<int>&) -> MixedBatch<typename Exec::memory_space>;

namespace detail {

template <class T>
inline constexpr bool is_mixed_batch = false;
template <class Space>
inline constexpr bool is_mixed_batch<MixedBatch<Space>> = true;

// What stands in for a MixedBatch in a call without one.
template <class Exec>
struct NotMixed {
  using memory_space = typename Exec::memory_space;
  static MixedOrders orders() { return {}; }
};

}  // namespace detail
}  // namespace kiln
