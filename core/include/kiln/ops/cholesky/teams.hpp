#pragma once

// A launch over the whole batch for each panel, and an update after each pair of them, so one large
// matrix and many small ones both fill the machine. Matrices of a single panel take one launch in
// all.

#include <kiln/base/mixed_groups.hpp>
#include <kiln/base/overlap.hpp>
#include <kiln/induced/teams.hpp>
#include <kiln/ops/cholesky/complex.hpp>
#include <kiln/ops/cholesky/update.hpp>
#include <kiln/ops/syrk/teams.hpp>
#include <kiln/ops/triangular/teams.hpp>

namespace kiln::portable {

// Those of a mixed batch that have more than this many columns.
template <class T>
CholeskyProblem<T> larger_than(CholeskyProblem<T> p, Index columns) {
  if (p.mixed) p.mixed.count = detail::count_above(p.mixed, columns);
  return p;
}

// Factors the columns as if by halving them again and again. Between the two halves of any part it
// calls `update(next, depth)`, which must subtract the products of the `depth` columns before
// column `next` from as many after it. The matrices may be block columns of larger ones, which have
// `before` columns before them.
template <class Exec, class T, class Update>
void factor_by_halves(const Exec& exec, const Options& options, const CholeskyProblem<T>& all,
                      int before, const Update& update) {
  using Task = FactorPanel<T>;
  const Index rows = detail::largest_of(all);
  const Index columns = all.mixed ? rows : all.l.extent[2];
  // For the matrices of over `least` rows.
  const auto launch = [&](int first, Index least, Index parts) {
    const CholeskyProblem<T> p = larger_than(all, least);
    for_each_task("kiln::cholesky::panel", exec, options, detail::batch_of(p) * parts,
                  Task{p, before, first, static_cast<int>(parts)});
  };
  for (int first = 0; first < columns; first += Task::side) {
    if (first > 0 && first % cholesky_pair_width == 0) update(first, first & -first);
    launch(first, first,
           std::max<Index>(1, detail::ceil_div(rows - first - Task::side, Task::own_rows)));
  }
  if (rows > Task::width) {
    launch(Task::diagonals, Task::width,
           detail::ceil_div(std::min(columns, rows - Task::width), Task::side));
  }
}

// Subtracts the products of the `depth` columns before column `next` from up to `columns` after it.
template <class Exec, class T>
void update_by_tiles(const Exec& exec, const Options& options, const CholeskyProblem<T>& all,
                     int next, int depth, Index columns) {
  const CholeskyProblem<T> p = larger_than(all, next);
  const Index batch = detail::batch_of(p);
  const Index rows = detail::largest_of(p) - next;
  const Index across = detail::ceil_div(std::min(rows, columns), tile_columns);
  const auto launch = [&](auto kind, auto trapezoids) {
    using Tile = typename decltype(kind)::Scratch;
    const Index down = detail::ceil_div(rows, Tile::rows);
    for_each_task("kiln::cholesky::update", exec, options, batch * down * across,
                  UpdateTile<T, Tile, decltype(trapezoids)>{trapezoids, down, across});
  };
  if (detail::is_irregular(p) || (next == depth && !detail::coincide(p.a, p.l)))
    return launch(TileKind<T, 64>{}, AnyTrapezoids<T>{p, next, depth});
  const RegularTrapezoids<T> regular{block(p.l, next, next - depth, rows, depth),
                                     block(p.l, next, next, rows, columns)};
  with_best_tile<T>(exec, rows, batch * across, [&](auto kind) { launch(kind, regular); });
}

template <class Exec, class T>
void factor_small(const Exec& exec, const Options& options, const CholeskyProblem<T>& p) {
  detail::for_each_group(p, 4, [&](const CholeskyProblem<T>& group) {
    const FactorSmall<T> task(group);
    for_each_task("kiln::cholesky::factor", exec, options,
                  detail::ceil_div(detail::batch_of(group), task.group()), task);
  });
}

template <>
struct Teams<ops::Cholesky> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskyProblem<T>& problem, const Options& options) {
    CholeskyProblem<T> p = detail::lower_form(problem);
    if (detail::batch_of(p) == 0) return;
    if (detail::largest_of(p) > cholesky_panel_width) {
      const CholeskyProblem<T> large = larger_than(p, cholesky_panel_width);
      // A strip this wide is subtracted from all the rest at once, which makes more teams.
      constexpr int strip = 256;
      factor_by_halves(exec, options, large, 0, [&](int next, int depth) {
        update_by_tiles(exec, options, large, next, std::min(depth, strip),
                        depth < strip ? depth : detail::largest_of(p));
      });
      if (detail::batch_of(large) == detail::batch_of(p)) return;
      p.mixed = detail::members_from(p.mixed, large.mixed.count);
    }
    factor_small(exec, options, p);
  }
};

template <>
struct Teams<ops::Complex<ops::Cholesky>> {
  static_assert(induced::largest_leaf == cholesky_panel_width);

  template <class Exec, class T>
  static std::size_t workspace_bytes(const Exec& exec, const CholeskyProblem<T>& p,
                                     const Options& options) {
    return is_leaf(p) ? 0 : InducedTeams::workspace_bytes(exec, p, options);
  }

  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskyProblem<T>& p, const Options& options) {
    CholeskyProblem<T> leaves = detail::lower_form(p);
    if (!is_leaf(p)) {
      InducedTeams::run(exec, p, options);
      const Index large = detail::batch_of(larger_than(p, cholesky_panel_width));
      if (large == detail::batch_of(p)) return;
      leaves.mixed = detail::members_from(p.mixed, large);
    }
    factor_small(exec, options, leaves);
  }

 private:
  template <class T>
  static bool is_leaf(const CholeskyProblem<T>& p) {
    return detail::largest_of(p) <= cholesky_panel_width;
  }
};

}  // namespace kiln::portable
