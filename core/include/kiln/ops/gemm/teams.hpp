#pragma once

// A team per tile of c. Small products, and those of a batch-fastest layout, have a thread for each
// patch of c instead, and neighbouring threads take neighbouring matrices.

#include <kiln/induced/teams.hpp>
#include <kiln/ops/gemm/complex.hpp>
#include <kiln/ops/gemm/problem.hpp>
#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

template <class In, class Out, class Tile>
struct GemmTile {
  using Acc = detail::Accumulator<Out>;
  using Scratch = Tile;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Tile::patches;

  BatchedGemmProblem<In, Out> all;
  Index tile_rows, tiles;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const GemmProblem<In, Out> p = all.matrix(task / tiles);
    const Index row = task % tiles % tile_rows * Tile::rows;
    const Index column = task % tiles / tile_rows * Tile::columns;
    const auto c = block(p.c, row, column, Tile::rows, Tile::columns);
    team::tile_product(
        member, segment(p.a, row, Tile::rows), segment(transposed(p.b), column, Tile::columns), c,
        scratch, [&](int i, int j) { return detail::ieee::is_zero(p.beta) ? Out{} : c(i, j); },
        [&](int i, int j, Acc sum, Out old) {
          detail::store_scaled(old, sum, p.alpha, p.beta);
          c(i, j) = old;
        });
  }
};

template <class In, class Out>
struct GemmPatch {
  using Acc = detail::Accumulator<Out>;
  static constexpr int side = 4;
  static constexpr int run = 16;  // The terms of a partial sum.

  BatchedGemmProblem<In, Out> p;
  Index down, across;

  KOKKOS_INLINE_FUNCTION void operator()(Index task) const {
    const bool matrix_fastest = detail::is_batch_fastest(p.c);
    const Index matrix = matrix_fastest ? task % p.batch() : task / (down * across);
    const Index patch = matrix_fastest ? task / p.batch() : task % (down * across);
    const Index row = patch % down * side;
    const Index column = patch / down * side;
    Acc total[side * side] = {};
    for (Index first = 0; first < p.k(); first += run) {
      Acc sum[side * side] = {};
      for (Index k = first; k < detail::smaller(first + run, p.k()); ++k)
        add_terms(sum, matrix, row, column, k);
      KILN_UNROLL
      for (int at = 0; at < side * side; ++at) total[at] = detail::ieee::add(total[at], sum[at]);
    }
    KILN_UNROLL
    for (int at = 0; at < side * side; ++at) {
      const Index i = row + at / side;
      const Index j = column + at % side;
      if (i < p.m() && j < p.n())
        detail::store_scaled(p.c(matrix, i, j), total[at], p.alpha, p.beta);
    }
  }

 private:
  KOKKOS_INLINE_FUNCTION void add_terms(Acc* sum, Index matrix, Index row, Index column,
                                        Index k) const {
    Acc left[side], right[side];
    KILN_UNROLL
    for (int at = 0; at < side; ++at) {
      left[at] = detail::convert<Acc>(p.a(matrix, detail::smaller(row + at, p.m() - 1), k));
      right[at] = detail::convert<Acc>(p.b(matrix, k, detail::smaller(column + at, p.n() - 1)));
    }
    KILN_UNROLL
    for (int at = 0; at < side * side; ++at) sum[at] += left[at / side] * right[at % side];
  }
};

template <>
struct Teams<ops::BatchedGemm> : NeedsNoWorkspace {
  template <class Exec, class In, class Out>
  static void run(const Exec& exec, BatchedGemmProblem<In, Out> p, const Options& options) {
    if (p.c.size() == 0) return;
    if (detail::adds_nothing(p)) {
      p.alpha = 0;
      p.a.extent[2] = 0;
      return by_patches(exec, p, options);
    }
    const bool is_small = p.batch() > 1 && std::max({p.m(), p.n(), p.k()}) <= 24;
    if (is_small || detail::is_batch_fastest(p.c)) return by_patches(exec, p, options);
    // Tiles come in several heights but one width, so a narrow c is better turned on its side.
    by_tiles(exec, p.n() < detail::smaller(p.m(), tile_columns) ? detail::transposed_form(p) : p,
             options);
  }

 private:
  template <class Exec, class In, class Out>
  static void by_patches(const Exec& exec, const BatchedGemmProblem<In, Out>& p,
                         const Options& options) {
    using Patch = GemmPatch<In, Out>;
    const Patch patch{p, detail::ceil_div(p.m(), Patch::side),
                      detail::ceil_div(p.n(), Patch::side)};
    for_each_thread("kiln::gemm::patches", exec, options, p.batch() * patch.down * patch.across,
                    patch);
  }

  template <class Exec, class In, class Out>
  static void by_tiles(const Exec& exec, const BatchedGemmProblem<In, Out>& p,
                       const Options& options) {
    const Index across = detail::ceil_div(p.n(), tile_columns);
    with_best_tile<detail::Accumulator<Out>>(exec, p.m(), p.batch() * across, [&](auto kind) {
      using Tile = typename decltype(kind)::Scratch;
      const Index down = detail::ceil_div(p.m(), Tile::rows);
      for_each_task("kiln::gemm::tiles", exec, options, p.batch() * down * across,
                    GemmTile<In, Out, Tile>{p, down, down * across});
    });
  }
};

template <>
struct Teams<ops::Gemm> : NeedsNoWorkspace {
  template <class Exec, class In, class Out>
  static void run(const Exec& exec, const GemmProblem<In, Out>& p, const Options& options) {
    Teams<ops::BatchedGemm>::run(exec, detail::as_batch(p), options);
  }
};

}  // namespace kiln::portable
