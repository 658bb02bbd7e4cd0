#pragma once

#include <kiln/distributed/factor.hpp>
#include <optional>

namespace kiln::mpi {

/// Factors one block-cyclic matrix in place, as ScaLAPACK's `pdpotrf` does. `a` holds this rank's
/// share, in any layout, and may be larger than it. The other triangle is neither read nor written.
///
/// Returns `info` on every rank: 0, or the number (from 1) of the first pivot that is not positive
/// or is NaN. The triangle is then unspecified.
template <class Exec, class A>
[[nodiscard]] int cholesky(const Exec& exec, const Grid& grid, const BlockCyclic& layout,
                           const A& a, const Options& options = {}) {
  using T = detail::Element<A>;
  const auto share = distributed::local_share<Exec>(a);
  static_assert(detail::is_writable<Exec, A>, "kiln::mpi::cholesky: a must be non-const");
  distributed::Call<Exec> call("kiln::mpi::cholesky", exec, grid.comm(), options);
  call.keep_scratch();
  std::optional<distributed::Factorisation<Exec, T>> factorisation;
  int width = 0;
  call.attempt([&] {
    const distributed::Matrix<T> matrix(call.checker(), "a", grid, layout, share, options.triangle);
    width = distributed::panel_width<Exec>(call.checker(), options, matrix.rows(), call.ranks());
    factorisation.emplace(call, matrix, width, options).reserve();
  });
  call.agree(distributed::terms_of<T>(layout, options.triangle, width));
  const int info = factorisation->run();
  call.settle();
  return info;
}

}  // namespace kiln::mpi
