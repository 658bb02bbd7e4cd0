#pragma once

// Real operations are given regular batches only. Matrices of a mixed batch, or of one in which
// some are skipped, are copied to such a batch and back. Its squares are padded with the identity,
// and its right-hand sides with zeros.

#include <kiln/base/mixed_groups.hpp>
#include <kiln/induced/steps.hpp>

namespace kiln::induced {

// What counts of each matrix.
enum class Shape { sides, square, lower, upper };

template <class T>
struct Members {
  Strided<T, 3> all;
  MixedOrders mixed;
  Shape shape;
  Strided<const Real<T>, 1> shift{};  // Optional. It joins the diagonal on the way in.
  Unshifted unshifted = Unshifted::factor;

  KILN_FUNCTION auto shift_at(Index at) const {
    return shift.data == nullptr ? 0 : shift(mixed.index(at));
  }

  // Null outside the matrix.
  KILN_FUNCTION T* entry(Index at, Index i, Index j) const {
    if (shape == Shape::lower ? j > i : shape == Shape::upper && j < i) return nullptr;
    if (unshifted == Unshifted::skip && ieee::is_zero(shift_at(at))) return nullptr;
    const auto x = shape == Shape::sides ? mixed.right_sides(all, at) : mixed.matrix(all, at);
    return i < x.extent[0] && j < x.extent[1] ? &x(i, j) : nullptr;
  }

  Entries entries() const {
    if (!mixed) return Entries::of(all);
    if (shape == Shape::sides)
      return {mixed.count, mixed.largest, all.extent[2], Entries::order_of(all)};
    return {mixed.count, mixed.largest, mixed.largest,
            all.extent[1] == 1 ? Entries::by_rows : Entries::by_columns};
  }
};

template <class T>
struct Pad {
  Members<const T> from;
  Strided<T, 3> to;

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    const bool is_pivot = i == j && from.shape != Shape::sides;
    const T* const entry = from.entry(at, i, j);
    T value = entry != nullptr ? load(*entry) : T(is_pivot ? 1 : 0);
    if (is_pivot && entry != nullptr && from.shift.data != nullptr) value.re += from.shift_at(at);
    store(to(at, i, j), value);
  }
};

template <class T>
struct Unpad {
  Strided<const T, 3> from;
  Members<T> to;

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    if (T* const entry = to.entry(at, i, j)) store(*entry, load(from(at, i, j)));
  }
};

template <class T, class Machine>
Strided<T, 3> pad(Steps<Machine>& steps, const Members<const T>& from) {
  const Strided<T, 3> to = steps.template take<T>(from.entries());
  steps.for_each("kiln::complex::pad", from.entries(), Pad<T>{from, to});
  return to;
}

template <class Machine, class T>
void unpad(const Steps<Machine>& steps, const Strided<T, 3>& from, const Members<T>& to) {
  steps.for_each("kiln::complex::unpad", to.entries(), Unpad<T>{from, to});
}

// Calls `use(steps, group)` for the members of over `least` rows. A group's orders differ by at
// most a quarter, and its copies, with `columns` right-hand sides, fit the limits.
template <class T, class Machine, class Use>
void for_each_padded_group(const Steps<Machine>& steps, const MixedOrders& mixed, Index least,
                           Index columns, const Use& use) {
  for (Index first = 0, end = detail::count_above(mixed, least); first < end;) {
    const MixedOrders alike = detail::members_from(mixed, first);
    const Index n = alike.largest;
    const Index count = detail::count_above(alike, std::max(least, n - ceil_div(n, 4)));
    steps.for_each_group(count, n * (n + columns) * Index{sizeof(T)}, [&](Index from, Index size) {
      MixedOrders group = detail::members_from(alike, from);
      group.count = size;
      use(steps, group);
    });
    first += count;
  }
}

}  // namespace kiln::induced
