#pragma once

#include <kiln/distributed/logdet.hpp>

namespace kiln::mpi {

/// Returns log det A on every rank, with the same bits, where `l` holds this rank's share of the
/// factor that `cholesky` made of A. Only the diagonal is read.
template <class Exec, class L>
double cholesky_logdet(const Exec& exec, const Grid& grid, const BlockCyclic& layout, const L& l,
                       const kiln::Options& options = {}) {
  using T = detail::Element<L>;
  const auto share = distributed::local_share<Exec>(l);
  distributed::Call<Exec> call("kiln::mpi::cholesky_logdet", exec, grid.comm(), options);
  distributed::Matrix<const T> factor;
  call.attempt([&] { factor = {call.checker(), "l", grid, layout, share, Triangle::lower}; });
  call.agree(distributed::terms_of<T>(layout));
  return distributed::logdet(call, factor.own);
}

}  // namespace kiln::mpi
