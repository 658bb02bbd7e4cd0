#pragma once

// Solves of order up to 128 with few right-hand sides. A thread takes a row, and a team as many
// right-hand sides as fill it. The triangle passes through team scratch in slabs of 16 columns.
// Between barriers, every thread solves the next four by four corner for itself.

#include <kiln/base/pack.hpp>
#include <kiln/dispatch/teams.hpp>
#include <kiln/ops/triangular/problem.hpp>

namespace kiln::portable {

template <class T>
struct SolveVectors {
  static constexpr int width = 128;
  static constexpr int slab = 16;
  static constexpr int pitch = slab + 16 / sizeof(T);  // Neighbours fall in different banks.
  struct Scratch {
    T memory[width * (pitch + 3) + 16 / sizeof(T)];
    Strided<const T, 2> l[width / slab];
    Strided<T, 2> b[width / slab];

    KOKKOS_INLINE_FUNCTION T* row(int lane) { return detail::pack_aligned(memory) + lane * pitch; }
    KOKKOS_INLINE_FUNCTION T* pending() { return row(width); }
    KOKKOS_INLINE_FUNCTION T* solved() { return pending() + width; }
    KOKKOS_INLINE_FUNCTION T* inverse() { return solved() + width; }
  };

  detail::LeftForm<T> p;
  bool and_back;  // Whether a solve with the transpose follows.
  int shift = 4;  // A right-hand side has 2^shift threads.

  SolveVectors(const detail::LeftForm<T>& form, bool back) : p(form), and_back(back) {
    while (1 << shift < p.order()) ++shift;
  }

  KOKKOS_INLINE_FUNCTION int group() const { return width >> shift; }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index start = task * group();
    const auto count = static_cast<int>(detail::smaller(group(), p.batch() * p.columns() - start));
    team::for_each(member, count, [&](int item) {
      const Index at = (start + item) / p.columns();
      scratch.l[item] = p.lower(at);
      scratch.b[item] = block(p.lower_sides(at), 0, (start + item) % p.columns(), width, 1);
    });
    // Calls `body(lane, its item, its row)`.
    const auto for_each_lane = [&](const auto& body) {
      team::for_each(member, count << shift,
                     [&](int lane) { body(lane, lane >> shift, lane & ((1 << shift) - 1)); });
    };
    const auto largest = static_cast<int>(scratch.l[0].extent[0]);
    for (int sweep = 0; sweep < (and_back ? 2 : 1); ++sweep) {
      for (int column = 0; column < largest; column += slab) {
        for_each_lane([&](int lane, int item, int i) {
          const auto l =
              sweep == 0 ? scratch.l[item] : detail::reversed(transposed(scratch.l[item]));
          const auto n = static_cast<int>(l.extent[0]);
          // These two loads are in flight with the slab's.
          const bool starts = column == 0 && i < n;
          const T pivot = starts && !p.unit ? l(i, i) : T{1};
          const T given = !starts      ? T{0}
                          : sweep == 0 ? p.alpha * scratch.b[item](i, 0)
                                       : scratch.solved()[lane - i + n - 1 - i];
          stage(l, column, i, scratch.row(lane - i));
          if (column > 0) return;
          scratch.pending()[lane] = given;
          scratch.inverse()[lane] = detail::ieee::divide(T{1}, pivot);
        });
        for (int first = column; first < column + slab && first < largest; first += 4) {
          for_each_lane([&](int lane, int /*item*/, int i) {
            if (i == first || (i >= first + 4 && i < largest))
              eliminate(scratch, lane - i + first, lane, first - column);
          });
        }
      }
    }
    for_each_lane([&](int lane, int item, int i) {
      const auto b = and_back ? detail::upside_down(scratch.b[item]) : scratch.b[item];
      if (i < b.extent[0]) b(i, 0) = scratch.solved()[lane];
    });
  }

 private:
  // The part of a matrix's lane i in copying a slab. Entries that are not below the diagonal are 0.
  KOKKOS_INLINE_FUNCTION void stage(const Strided<const T, 2>& l, int column, int i,
                                    T* rows) const {
    const auto n = static_cast<int>(l.extent[0]);
    const auto length = [&](int axis) { return l.stride[axis] * (l.stride[axis] < 0 ? -1 : 1); };
    const bool by_rows = length(1) <= length(0);
    const int row = by_rows ? i / slab : i;
    const int place = by_rows ? i % slab : 0;
    const int down = by_rows ? (1 << shift) / slab : 0;
    const int across = by_rows ? 0 : 1;
    const Index origin = row * l.stride[0] + (column + place) * l.stride[1];
    const Index step = down * l.stride[0] + across * l.stride[1];
    T values[slab];
    KILN_UNROLL
    for (int j = 0; j < slab; ++j) {
      const bool wanted = column + place + j * across < row + j * down && row + j * down < n;
      values[j] = wanted ? l.data[origin + j * step] : T{0};
    }
    KILN_UNROLL
    for (int j = 0; j < slab; ++j) rows[(row + j * down) * pitch + place + j * across] = values[j];
  }

  // Solves the corner that starts at lane `corner` and at column k of the slab. That lane keeps the
  // four unknowns, and a later one subtracts their products.
  KOKKOS_INLINE_FUNCTION static void eliminate(Scratch& scratch, int corner, int lane, int k) {
    using Four = detail::Pack<T, 4>;
    const Four inverse = Four::load(scratch.inverse() + corner);
    Four x = Four::load(scratch.pending() + corner);
    const auto dot = [&](int with, int terms) {
      const Four row = Four::load(scratch.row(with) + k);
      T sum = row[0] * x[0];
      KILN_UNROLL
      for (int c = 1; c < 4; ++c) sum = c < terms ? sum + row[c] * x[c] : sum;
      return sum;
    };
    x.word[0] *= inverse[0];
    KILN_UNROLL
    for (int c = 1; c < 4; ++c)
      x.word[c] = detail::ieee::subtract(x[c], dot(corner + c, c)) * inverse[c];
    if (lane == corner) return x.store(scratch.solved() + corner);
    scratch.pending()[lane] = detail::ieee::subtract(scratch.pending()[lane], dot(lane, 4));
  }
};

}  // namespace kiln::portable
