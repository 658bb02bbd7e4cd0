#pragma once

// A tiny matrix has a thread for each right-hand side, and a small or mixed one a team for each
// few. A large one goes in strips of rows. For each, teams apply the triangle on its diagonal, and
// all of them add its products to the rows that depend on it: after that for trsm, before for trmm.

#include <kiln/base/mixed_groups.hpp>
#include <kiln/induced/teams.hpp>
#include <kiln/ops/gemm/teams.hpp>
#include <kiln/ops/triangular/complex.hpp>
#include <kiln/ops/triangular/strip.hpp>
#include <kiln/ops/triangular/tiles.hpp>
#include <kiln/ops/triangular/vectors.hpp>
#include <kiln/team/sharing.hpp>
#include <kiln/team/triangular.hpp>

namespace kiln::portable {

inline constexpr Index tiny_order = 16;
inline constexpr Index strip_rows = 128;
inline constexpr int strip_columns = 16;
inline constexpr Index few_columns = 4;

template <TriangularKind Kind, class T>
struct ApplyTiny {
  using Scratch = NoScratch;
  static constexpr int width = 128;

  detail::LeftForm<T> p;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    team::for_each(member, width, [&](int lane) {
      const Index item = task * width + lane;
      if (item / p.columns() < p.batch())
        detail::apply_triangle<Kind>(detail::OneThread{}, p, item / p.columns(), item % p.columns(),
                                     1);
    });
  }
};

template <class T>
struct MultiplyStrip {
  using Scratch = NoScratch;
  static constexpr int width = 128;

  detail::LeftForm<T> p;
  Index parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    detail::apply_triangle<TriangularKind::multiply>(detail::Teammates<Member, true>{member}, p,
                                                     task / parts, task % parts * strip_columns,
                                                     strip_columns);
  }
};

// b ← alpha·b.
template <class T>
struct ScaleSides {
  using Scratch = NoScratch;
  static constexpr int width = 256;

  detail::LeftForm<T> p;
  Index parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    detail::scale_sides(
        detail::Teammates<Member, true>{member}, p.alpha,
        block(p.sides(task / parts), 0, task % parts * strip_columns, p.order(), strip_columns));
  }
};

// c += alpha·a·b, where alpha is ±1.
template <class T>
struct AddStrip {
  using Scratch = team::TileScratch<T, 64, strip_columns>;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Scratch::patches;

  BatchedGemmProblem<T, T> p;
  Index down, parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / (down * parts);
    const Index row = task / parts % down * Scratch::rows;
    const Index column = task % parts * strip_columns;
    const auto c = block(slice(p.c, matrix), row, column, Scratch::rows, strip_columns);
    team::tile_product(
        member, segment(slice(p.a, matrix), row, Scratch::rows),
        segment(transposed(slice(p.b, matrix)), column, strip_columns), c, scratch,
        [&](int i, int j) { return c(i, j); },
        [&](int i, int j, T sum, T old) { c(i, j) = detail::ieee::add(old, p.alpha * sum); });
  }
};

template <TriangularKind Kind>
struct Teams<ops::Triangular<Kind>> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const TriangularProblem<Kind, T>& problem,
                  const Options& options) {
    const detail::LeftForm<T> p = detail::form_of(problem);
    if (p.is_empty()) return;
    if (p.alpha == 0) return scale(exec, options, p);
    // This many teams fill a large GPU. It goes by the shape, so that the bits do too.
    const bool tiles_fill_a_gpu =
        solves && p.columns() > few_columns &&
        p.batch() * detail::ceil_div(p.columns(), SolveTile<T>::columns) >= 128;
    if (p.order() <= strip_rows || p.mixed || tiles_fill_a_gpu) {
      return detail::for_each_group(
          p, tiny_order, [&](const detail::LeftForm<T>& group) { apply(exec, options, group); });
    }
    scale(exec, options, p);
    for_each_strip(p, strip_rows, [&](Index first) { step(exec, options, p, first); });
  }

  template <class Exec, class T>
  static void scale(const Exec& exec, const Options& options, const detail::LeftForm<T>& p) {
    if (p.alpha == 1) return;
    const Index parts = detail::ceil_div(p.columns(), strip_columns);
    for_each_task("kiln::triangular::scale", exec, options, p.batch() * parts,
                  ScaleSides<T>{p, parts});
  }

  // Calls `use(first row)` for the strips in the order of their steps.
  template <class T, class Use>
  static void for_each_strip(const detail::LeftForm<T>& p, Index rows, const Use& use) {
    const Index strips = detail::ceil_div(p.order(), rows);
    for (Index at = 0; at < strips; ++at) use((p.upper == solves ? strips - 1 - at : at) * rows);
  }

  // It leaves out alpha.
  template <class Exec, class T>
  static void step(const Exec& exec, const Options& options, const detail::LeftForm<T>& p,
                   Index first) {
    const detail::Strip<T> strip = detail::strip_of(p, first, strip_rows);
    if (solves) apply(exec, options, strip.diagonal);
    const Index down = detail::ceil_div(strip.rest.m(), AddStrip<T>::Scratch::rows);
    const Index parts = detail::ceil_div(p.columns(), strip_columns);
    for_each_task(solves ? "kiln::trsm::update" : "kiln::trmm::update", exec, options,
                  p.batch() * down * parts, AddStrip<T>{strip.rest, down, parts});
    if (!solves) apply(exec, options, strip.diagonal);
  }

  template <class Exec, class T>
  static void solve_vectors(const Exec& exec, const Options& options, const detail::LeftForm<T>& p,
                            bool and_back) {
    const SolveVectors<T> task(p, and_back);
    for_each_task("kiln::trsm::vectors", exec, options,
                  detail::ceil_div(p.batch() * p.columns(), task.group()), task);
  }

 private:
  static constexpr bool solves = Kind == TriangularKind::solve;

  // In one launch.
  template <class Exec, class T>
  static void apply(const Exec& exec, const Options& options, const detail::LeftForm<T>& p) {
    if (p.order() <= tiny_order) {
      for_each_task(solves ? "kiln::trsm::columns" : "kiln::trmm::columns", exec, options,
                    detail::ceil_div(p.batch() * p.columns(), ApplyTiny<Kind, T>::width),
                    ApplyTiny<Kind, T>{p});
    } else if constexpr (!solves) {
      const Index parts = detail::ceil_div(p.columns(), strip_columns);
      for_each_task("kiln::trmm::strip", exec, options, p.batch() * parts,
                    MultiplyStrip<T>{p, parts});
    } else if (p.order() <= strip_rows && p.columns() <= few_columns) {
      solve_vectors(exec, options, p, false);
    } else {
      const Index parts = detail::ceil_div(p.columns(), SolveTile<T>::columns);
      for_each_task("kiln::trsm::tiles", exec, options, p.batch() * parts, SolveTile<T>{p, parts});
    }
  }
};

}  // namespace kiln::portable
