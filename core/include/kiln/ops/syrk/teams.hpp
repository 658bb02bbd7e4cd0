#pragma once

// A thread for each entry of a tiny product, and otherwise a team for each tile. A few deep
// products are split along k.

#include <kiln/induced/teams.hpp>
#include <kiln/ops/gemm/teams.hpp>
#include <kiln/ops/syrk/complex.hpp>
#include <kiln/team/sharing.hpp>
#include <kiln/team/tile_choice.hpp>
#include <kiln/team/triangular.hpp>

namespace kiln::portable {

// Calls `Body(matrix, i, j)` for the entries of a batch of squares.
template <class Body>
struct EachEntry {
  using Scratch = NoScratch;
  static constexpr int width = 256;

  Body body;
  Index batch, n;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    team::for_each(member, width, [&](int lane) {
      const Index item = task * width + lane;
      if (item < batch * n * n)
        body(item / (n * n), static_cast<int>(item / n % n), static_cast<int>(item % n));
    });
  }
};

template <class Exec, class Body>
void for_each_entry(const char* label, const Exec& exec, const Options& options, Index batch,
                    Index n, const Body& body) {
  for_each_task(label, exec, options, detail::ceil_div(batch * n * n, EachEntry<Body>::width),
                EachEntry<Body>{body, batch, n});
}

template <class T>
struct RankKEntry {
  detail::RankKForm<T> p;

  KOKKOS_INLINE_FUNCTION void operator()(Index matrix, int i, int j) const {
    if (i < p.order_of(matrix)) detail::rank_k_entry(p, p.operand(matrix), p.result(matrix), i, j);
  }
};

template <class T>
struct AddParts {
  detail::RankKForm<T> p;
  const T* parts;
  Index count;

  KOKKOS_INLINE_FUNCTION void operator()(Index matrix, int i, int j) const {
    if (j <= i) p.add_parts(parts, count, matrix, i, j);
  }
};

// c = alpha·a·bᵀ + beta·c in the entries of a tile that are `wanted(i, j)`, for each of which it
// then calls `done(i, j, value)`.
template <class Member, class T, class Scratch, class Wanted, class Done>
KOKKOS_INLINE_FUNCTION void update_tile(const Member& member, T alpha, const Strided<const T, 2>& a,
                                        const Strided<const T, 2>& b, T beta,
                                        const Strided<T, 2>& c, Scratch& scratch,
                                        const Wanted& wanted, const Done& done) {
  team::tile_product(
      member, a, b, c, scratch,
      [&](int i, int j) { return wanted(i, j) && !detail::ieee::is_zero(beta) ? c(i, j) : T{0}; },
      [&](int i, int j, T sum, T value) {
        if (!wanted(i, j)) return;
        detail::store_scaled(value, sum, alpha, beta);
        c(i, j) = value;
        done(i, j, value);
      });
}

// A triangular operand must hold zeros below its diagonal.
template <class T>
struct RankKTile {
  using Scratch = team::TileScratch<T, 64, tile_columns>;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Scratch::patches;

  detail::RankKForm<T> p;
  Index down;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index row = task / down % down * Scratch::rows;
    const Index column = task % down * Scratch::columns;
    const Strided<T, 2> whole = p.result(task / (down * down));
    if (column > row || row >= whole.extent[0]) return;
    const auto a = block(p.operand(task / (down * down)), 0, p.triangular ? row : 0,
                         whole.extent[0], p.depth());
    const auto c = block(whole, row, column, Scratch::rows, Scratch::columns);
    const auto is_lower = [&](int i, int j) { return column < row || j <= i; };
    update_tile(member, p.alpha, segment(a, row, Scratch::rows),
                segment(a, column, Scratch::columns), p.beta, c, scratch, is_lower,
                [&](int i, int j, T value) {
                  if (p.triangular) whole(column + j, row + i) = value;
                });
  }
};

template <>
struct Teams<ops::Syrk> {
  template <class T>
  static std::size_t workspace_bytes(const SyrkProblem<T>& problem) {
    const detail::RankKForm<T> p = detail::form_of(problem);
    return p.split_bytes(parts_of(p));
  }

  template <class Exec, class T>
  static void run(const Exec& exec, const SyrkProblem<T>& problem, const Options& options) {
    const detail::RankKForm<T> p = detail::form_of(problem);
    const Index parts = parts_of(p);
    if (parts == 1) return multiply(exec, options, p);
    const auto memory =
        dispatch::borrow(exec, options.workspace, Workspace::Part::scratch, p.split_bytes(parts));
    T* const products = static_cast<T*>(memory.get());
    multiply(exec, options, p.split(parts, products));
    for_each_entry("kiln::syrk::parts", exec, options, p.batch(), p.order(),
                   AddParts<T>{p, products, parts});
  }

  template <class Exec, class T>
  static void multiply(const Exec& exec, const Options& options, const detail::RankKForm<T>& p) {
    if (p.order() <= 16 && p.depth() <= 256 && !p.triangular)
      return for_each_entry("kiln::syrk::entries", exec, options, p.batch(), p.order(),
                            RankKEntry<T>{p});
    const Index down = detail::ceil_div(p.order(), tile_columns);
    for_each_task("kiln::syrk::tiles", exec, options, p.batch() * down * down,
                  RankKTile<T>{p, down});
  }

 private:
  // It goes by the shape alone, so that the bits do not depend on the machine.
  template <class T>
  static Index parts_of(const detail::RankKForm<T>& p) {
    const Index down = std::max<Index>(1, detail::ceil_div(p.order(), tile_columns));
    return p.parts_for(1024 / (down * (down + 1)), std::max<Index>(1024, 2 * p.order()));
  }
};

}  // namespace kiln::portable
