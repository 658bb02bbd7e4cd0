#include "mpi/contest.hpp"

#include <functional>
#include <kiln/cholesky.hpp>
#include <kiln/mpi/cholesky.hpp>
#include <sstream>

#include "support/cholesky_reference.hpp"
#include "support/mpi_traffic.hpp"
#include "support/random.hpp"
#include "support/scalapack.hpp"
#if defined(KILN_HAS_CUDA) && defined(KOKKOS_ENABLE_CUDA)
#include "mpi/cusolver.hpp"
#endif

extern "C" __attribute__((weak)) char* openblas_get_corename();

namespace kiln::perf {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Entries = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;
template <class T>
using Share = Kokkos::View<T**, Kokkos::LayoutLeft>;

// Random and symmetric, with eigenvalues between about 0.05 and 2.35.
template <class T>
KOKKOS_INLINE_FUNCTION T entry(Index i, Index j, Index n) {
  const double uniform = support::random_uniform(1, i < j ? j * n + i : i * n + j);
  return static_cast<T>((2 * uniform - 1) / ::sqrt(static_cast<double>(n)) + (i == j ? 1.2 : 0));
}

template <class T>
void fill(const Share<T>& a, const IndexSet& rows, const IndexSet& columns) {
  const Index m = rows.size();
  Kokkos::parallel_for(
      "fill", Entries(0, m * columns.size()), KOKKOS_LAMBDA(Index at) {
        a(at % m, at / m) = entry<T>(rows.at(static_cast<int>(at % m)),
                                     columns.at(static_cast<int>(at / m)), rows.end);
      });
  Kokkos::fence();
}

bool is_first() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

double over_ranks(double value, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  return value;
}

// The residual of 256 evenly spread rows and their columns, on the first rank.
template <class T>
double sampled_residual(const Share<T>& a, const IndexSet& rows, const IndexSet& columns,
                        MPI_Comm comm = MPI_COMM_WORLD) {
  const Index n = rows.end;
  const Index count = std::min<Index>(n, 256);
  const Index width = columns.size();
  const Index step = n / count;
  const Kokkos::View<double*> sample("sample", count * n);
  Kokkos::parallel_for(
      "sample", Entries(0, count * width), KOKKOS_LAMBDA(Index at) {
        const auto i = static_cast<int>(n - 1 - at / width * step);
        const int j = columns.at(static_cast<int>(at % width));
        if (j <= i && rows.within(i, i + 1).size() == 1)
          sample(at / width * n + j) = a(rows.position(i), at % width);
      });
  const auto own = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, sample);
  std::vector<double> l(count * n);
  MPI_Reduce(own.data(), l.data(), static_cast<int>(l.size()), MPI_DOUBLE, MPI_SUM, 0, comm);
  if (!is_first()) return 0;
  std::vector<double> given(count * count);
  for (Index at = 0; at < count * count; ++at)
    given[at] = entry<T>(n - 1 - at / count * step, n - 1 - at % count * step, n);
  return support::residual(given, std::move(l), count, n);
}

// On the first rank. Its GPU must hold the whole matrix, so a larger one than this is judged by a
// smaller.
template <class T>
double cusolver_residual([[maybe_unused]] Index order) {
#if defined(KILN_HAS_CUDA) && defined(KOKKOS_ENABLE_CUDA)
  if (is_first()) {
    const IndexSet all{0, static_cast<int>(std::min<Index>(order, 32768))};
    const Share<T> a("whole", all.end, all.end);
    const Kokkos::View<int> info("info");
    fill(a, all, all);
    factor_by_cusolver(a.data(), all.end, info.data());
    return sampled_residual(a, all, all, MPI_COMM_SELF);
  }
#endif
  return 0;
}

template <class T>
GridResult run_as(const GridShape& shape, int samples) {
  const Exec exec;
  const mpi::Grid grid(MPI_COMM_WORLD, shape.rows, shape.columns);
  const support::Scalapack scalapack(MPI_COMM_WORLD, shape.rows, shape.columns);
  const mpi::BlockCyclic layout{shape.n, shape.n, shape.block};
  const IndexSet rows = grid.own_rows(layout);
  const IndexSet columns = grid.own_columns(layout);
  const Share<T> a("a", std::max(rows.size(), 1), columns.size());
  const Kokkos::View<int> info("info");
  const int ranks = shape.rows * shape.columns;
  Workspace workspaces[2];
  mpi::Options options;
  options.workspace = &workspaces[0];
  options.panel = shape.panel;

  // A bad pivot shows in the residual.
  std::vector<std::function<void()>> calls = {
      [&] { static_cast<void>(mpi::cholesky(exec, grid, layout, a, options)); }};
  if (!runs_on_gpu())
    calls.emplace_back([&] { scalapack.cholesky(Triangle::lower, layout, a.data()); });
  if (runs_on_gpu() && ranks == 1)
    calls.emplace_back([&] { cholesky(exec, a, info, Options{&workspaces[1]}); });

  GridResult result;
  Timing* const timings[] = {&result.kiln, &result.peer};
  std::vector<double> seconds[2];
  for (int sample = 0; sample <= samples; ++sample) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      fill(a, rows, columns);
      support::traffic() = {};
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      calls[i]();
      exec.fence();
      seconds[i].push_back(over_ranks(MPI_Wtime() - start, MPI_MAX));
      if (sample > 0) continue;
      timings[i]->error = over_ranks(sampled_residual(a, rows, columns), MPI_SUM);
      if (i > 0) continue;
      result.mean_sent = over_ranks(static_cast<double>(support::traffic().bytes), MPI_SUM) / ranks;
      result.most_sent = over_ranks(static_cast<double>(support::traffic().bytes), MPI_MAX);
    }
  }
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::sort(seconds[i].begin() + 1, seconds[i].end());
    timings[i]->seconds = seconds[i][1 + samples / 2];
  }
  result.vendor_error =
      runs_on_gpu() ? over_ranks(cusolver_residual<T>(shape.n), MPI_SUM) : result.peer.error;
  if (!(result.kiln.error <= support::allowed_residual<T>(result.vendor_error) &&
        result.vendor_error < 1e-2 && result.peer.error < 1e-2)) {
    std::ostringstream message;
    message << "a wrong result: the residuals are " << result.kiln.error << " for Kiln, "
            << result.peer.error << " for its peer and " << result.vendor_error
            << " for the vendor";
    throw WrongResult(message.str());
  }

  result.panel = distributed::panel_width<Exec>(detail::Checker("perf"), options, rows.end, ranks);
  result.by_formula =
      support::entries_sent(rows.end, result.panel, shape.rows, shape.columns) * sizeof(T);
  result.extra_memory = over_ranks(static_cast<double>(workspaces[0].bytes()), MPI_MAX) /
                        over_ranks(static_cast<double>(a.size() * sizeof(T)), MPI_MAX);
  return result;
}

}  // namespace

bool runs_on_gpu() { return !detail::is_host<Exec>; }

std::string peer_name(int ranks) {
  return !runs_on_gpu() ? "scalapack" : ranks == 1 ? "kiln-cholesky" : "";
}

std::string describe_machine() {
  std::string space = std::string("Kokkos::") + Exec::name();
  if (runs_on_gpu()) return space;
  return space + ", " + std::to_string(Exec().concurrency()) + " thread(s) to a rank" +
         (openblas_get_corename == nullptr
              ? ""
              : std::string("; OpenBLAS for ") + openblas_get_corename());
}

GridResult run_contest(const GridShape& shape, int samples) {
  return shape.wide ? run_as<double>(shape, samples) : run_as<float>(shape, samples);
}

}  // namespace kiln::perf
