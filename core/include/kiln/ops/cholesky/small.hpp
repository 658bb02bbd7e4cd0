#pragma once

#include <kiln/dispatch/teams.hpp>
#include <kiln/team/cholesky_group.hpp>
#include <kiln/team/crossing.hpp>

namespace kiln::portable {

using detail::Crossing;
using detail::lies_by_rows;
using detail::note_failure;

// Panels are narrow, to keep the serial part short. They go in pairs, of which the second takes the
// products of the first for itself.
inline constexpr int cholesky_panel_width = 32;
inline constexpr int cholesky_pair_width = 2 * cholesky_panel_width;

// Factors matrices of one panel in team scratch, as many to a team as give each thread a row.
template <class T>
struct FactorSmall {
  using Scratch = team::GroupScratch<T>;
  static constexpr int width = Scratch::rows;
  static_assert(Scratch::largest == cholesky_panel_width);

  CholeskyProblem<T> p;
  int shift = 0;  // A matrix has 2^shift threads.

  explicit FactorSmall(const CholeskyProblem<T>& problem) : p(problem) {
    while (1 << shift < detail::largest_of(p)) ++shift;
  }

  KOKKOS_INLINE_FUNCTION int group() const { return width >> shift; }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index start = task * group();
    const auto count = static_cast<int>(detail::smaller(group(), detail::batch_of(p) - start));
    const auto order = [&](int matrix) {
      return p.mixed ? p.mixed.members[start + matrix].order : static_cast<int>(p.l.extent[1]);
    };
    const auto staged = [&](int matrix) { return scratch.matrix(matrix, shift, order(matrix)); };
    // Calls `use(crossing, a matrix of all, its place in scratch)`.
    const auto for_each_crossing = [&](const auto& all, const auto& use) {
      const bool batch_fastest = detail::is_batch_fastest(all);
      team::for_each(member, width, [&](int lane) {
        const int matrix = batch_fastest ? lane & (group() - 1) : lane >> shift;
        const int place = batch_fastest ? (lane << shift) / width : lane & ((1 << shift) - 1);
        if (matrix >= count || detail::skips(p, start + matrix)) return;
        const auto stored = p.mixed.matrix(all, start + matrix);
        use(Crossing{lies_by_rows(stored), place, 0, order(matrix)}, stored, staged(matrix));
      });
    };

    for_each_crossing(p.a, [](const Crossing& crossing, const auto& a, const Strided<T, 2>& to) {
      crossing.copy(a, to, 0, OtherTriangle::keep);
    });
    if (p.shift.data != nullptr) {
      team::for_each(member, count << shift, [&](int at) {
        const int i = at & ((1 << shift) - 1);
        if (i < order(at >> shift))
          scratch.row(at)[i] += detail::shift_at(p, start + (at >> shift));
      });
    }
    // The first is the largest. What lies past the end of another does not reach its factor.
    team::cholesky_group(member, scratch, count, shift, order(0));
    for_each_crossing(p.l, [&](const Crossing& crossing, const auto& l, const Strided<T, 2>& from) {
      crossing.copy(from, l, 0, p.other);
    });
    team::for_each(member, count, [&](int matrix) {
      if (!detail::skips(p, start + matrix))
        note_failure(staged(matrix), 0, p.info(p.mixed.index(start + matrix)));
    });
  }
};

}  // namespace kiln::portable
