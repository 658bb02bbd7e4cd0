#pragma once

// A tiny matrix has a thread for each right-hand side, and a small or mixed one a team for each
// few. A large one goes in strips of rows. For each, teams apply the triangle on its diagonal, and
// all of them add its products to the rows that depend on it: after that for trsm, before for trmm.

#include <kiln/team/tile_choice.hpp>
#include <kiln/team/triangular.hpp>

namespace kiln::portable {

inline constexpr Index tiny_order = 16;
inline constexpr Index strip_rows = 128;
inline constexpr int strip_columns = 16;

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

template <TriangularKind Kind, class T>
struct ApplyStrip {
  using Scratch = NoScratch;
  static constexpr int width = 128;

  detail::LeftForm<T> p;
  Index parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    detail::apply_triangle<Kind>(detail::Teammates<Member, true>{member}, p, task / parts,
                                 task % parts * strip_columns, strip_columns);
  }
};

// b ← alpha·b.
template <class T>
struct ScaleSides {
  using Scratch = NoScratch;
  static constexpr int width = 256;

  Strided<T, 3> b;
  T alpha;
  Index parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    detail::scale_sides(
        detail::Teammates<Member, true>{member}, alpha,
        block(slice(b, task / parts), 0, task % parts * strip_columns, b.extent[1], strip_columns));
  }
};

// y += sign·a·x.
template <class T>
struct AddStrip {
  using Scratch = team::TileScratch<T, 64, strip_columns>;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Scratch::patches;

  Strided<const T, 3> a, x;
  Strided<T, 3> y;
  T sign;
  Index down, parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / (down * parts);
    const Index row = task / parts % down * Scratch::rows;
    const Index column = task % parts * strip_columns;
    const auto c = block(slice(y, matrix), row, column, Scratch::rows, strip_columns);
    team::tile_product(
        member, segment(slice(a, matrix), row, Scratch::rows),
        segment(transposed(slice(x, matrix)), column, strip_columns), c, scratch,
        [&](int i, int j) { return c(i, j); },
        [&](int i, int j, T sum, T old) { c(i, j) = detail::ieee::add(old, sign * sum); });
  }
};

template <TriangularKind Kind>
struct Teams<ops::Triangular<Kind>> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const TriangularProblem<Kind, T>& problem,
                  const Options& options) {
    const detail::LeftForm<T> p = detail::form_of(problem);
    if (p.is_empty()) return;
    if (p.order() <= tiny_order) {
      return for_each_task(solves ? "kiln::trsm::columns" : "kiln::trmm::columns", exec, options,
                           detail::ceil_div(p.batch() * p.columns(), ApplyTiny<Kind, T>::width),
                           ApplyTiny<Kind, T>{p});
    }
    if (p.order() <= strip_rows || p.mixed || p.alpha == 0) return apply(exec, options, p);
    if (p.alpha != 1) {
      const Index parts = detail::ceil_div(p.columns(), strip_columns);
      for_each_task("kiln::triangular::scale", exec, options, p.batch() * parts,
                    ScaleSides<T>{p.b, p.alpha, parts});
    }
    for_each_strip(p, [&](Index first) { step(exec, options, p, first); });
  }

  // Calls `use(first row)` for the strips in the order of their steps.
  template <class T, class Use>
  static void for_each_strip(const detail::LeftForm<T>& p, const Use& use) {
    const Index strips = detail::ceil_div(p.order(), strip_rows);
    for (Index at = 0; at < strips; ++at)
      use((p.upper == solves ? strips - 1 - at : at) * strip_rows);
  }

  // It leaves out alpha.
  template <class Exec, class T>
  static void step(const Exec& exec, const Options& options, const detail::LeftForm<T>& p,
                   Index first) {
    const auto x = block(p.b, first, 0, strip_rows, p.columns());
    const detail::LeftForm<T> diagonal{
        Kind, block(p.a, first, first, strip_rows, strip_rows), x, p.upper, p.unit, 1, {}};
    if (solves) apply(exec, options, diagonal);
    const Index row = p.upper ? 0 : first + strip_rows;
    const Index rows = p.upper ? first : p.order() - row;
    if (rows > 0) {
      const Index down = detail::ceil_div(rows, AddStrip<T>::Scratch::rows);
      const Index parts = detail::ceil_div(p.columns(), strip_columns);
      for_each_task(
          solves ? "kiln::trsm::update" : "kiln::trmm::update", exec, options,
          p.batch() * down * parts,
          AddStrip<T>{block(p.a, row, first, rows, strip_rows), x,
                      block(p.b, row, 0, rows, p.columns()), solves ? -1 : 1, down, parts});
    }
    if (!solves) apply(exec, options, diagonal);
  }

 private:
  static constexpr bool solves = Kind == TriangularKind::solve;

  template <class Exec, class T>
  static void apply(const Exec& exec, const Options& options, const detail::LeftForm<T>& p) {
    const Index parts = detail::ceil_div(p.columns(), strip_columns);
    for_each_task(solves ? "kiln::trsm::strip" : "kiln::trmm::strip", exec, options,
                  p.batch() * parts, ApplyStrip<Kind, T>{p, parts});
  }
};

}  // namespace kiln::portable
