#pragma once

#include <kiln/distributed/scan.hpp>

namespace kiln::mpi {

/// `kiln::inclusive_scan` of all the ranks' x(n), joined in their order. Each gets its own part in
/// y.
template <class Exec, class X, class Y>
void inclusive_scan(const Exec& exec, MPI_Comm comm, const X& x, const Y& y,
                    const kiln::Options& options = {}) {
  distributed::scan(exec, comm, detail::scan_problem<Exec>(ScanKind::inclusive, x, y), options);
}

/// Also writes the sum of the whole vector to each rank's rank-0 View `total`.
template <class Exec, class X, class Y, class Total, class = detail::IfView<Total>>
void inclusive_scan(const Exec& exec, MPI_Comm comm, const X& x, const Y& y, const Total& total,
                    const kiln::Options& options = {}) {
  distributed::scan(exec, comm, detail::scan_problem<Exec>(ScanKind::inclusive, x, y, total),
                    options, true);
}

/// The same for `kiln::exclusive_scan`.
template <class Exec, class X, class Y>
void exclusive_scan(const Exec& exec, MPI_Comm comm, const X& x, const Y& y,
                    const kiln::Options& options = {}) {
  distributed::scan(exec, comm, detail::scan_problem<Exec>(ScanKind::exclusive, x, y), options);
}

/// Also writes the sum of the whole vector to each rank's rank-0 View `total`.
template <class Exec, class X, class Y, class Total, class = detail::IfView<Total>>
void exclusive_scan(const Exec& exec, MPI_Comm comm, const X& x, const Y& y, const Total& total,
                    const kiln::Options& options = {}) {
  distributed::scan(exec, comm, detail::scan_problem<Exec>(ScanKind::exclusive, x, y, total),
                    options, true);
}

}  // namespace kiln::mpi
