#pragma once

#include <kiln/distributed/substitute.hpp>
#include <optional>

namespace kiln::mpi {

/// Overwrites the block-cyclic b with the solution of A·x = b, as ScaLAPACK's `pdpotrs` does. `l`
/// holds the factor that `cholesky` made of A with the same `options.triangle`. `b` holds this
/// rank's share of `b_layout`, whose blocks need not match the factor's. It may be of rank 1 for
/// one column.
template <class Exec, class L, class B>
void cholesky_solve(const Exec& exec, const Grid& grid, const BlockCyclic& layout, const L& l,
                    const BlockCyclic& b_layout, const B& b, const Options& options = {}) {
  using T = detail::Element<L>;
  const auto share = distributed::local_share<Exec>(l);
  static_assert(detail::rank_of<B> == 1 || detail::rank_of<B> == 2,
                "kiln::mpi::cholesky_solve: b must be a View of rank 1 or 2");
  static_assert(std::is_same_v<detail::Element<B>, T>,
                "kiln::mpi::cholesky_solve: b must hold the type of l");
  static_assert(detail::is_writable<Exec, B>,
                "kiln::mpi::cholesky_solve: b must be non-const and accessible from exec");
  distributed::Call<Exec> call("kiln::mpi::cholesky_solve", exec, grid.comm(), options);
  call.keep_scratch();
  std::optional<distributed::Substitution<Exec, T>> substitution;
  int width = 0;
  call.attempt([&] {
    const detail::Checker c = call.checker();
    const distributed::Matrix<const T> factor(c, "l", grid, layout, share, options.triangle);
    const distributed::Matrix<T> sides(c, "b", grid, b_layout,
                                       detail::right_sides<2, detail::rank_of<B> == 1>(b));
    c.require(b_layout.rows == layout.rows, "l has ", layout.rows, " rows but b has ",
              b_layout.rows);
    c.apart("b", sides.own.data, "l", factor.own.data);
    width = distributed::panel_width<Exec>(c, options, factor.rows(), call.ranks());
    substitution.emplace(call, factor, sides, width, options).reserve();
  });
  auto terms = distributed::terms_of<T>(layout, options.triangle, width);
  terms.insert(terms.end(), {{"the columns of b", b_layout.columns},
                             {"the row_block of b", b_layout.row_block},
                             {"the column_block of b", b_layout.column_block},
                             {"the first_row of b", b_layout.first_row},
                             {"the first_column of b", b_layout.first_column}});
  call.agree(terms);
  substitution->run();
  call.settle();
}

}  // namespace kiln::mpi
