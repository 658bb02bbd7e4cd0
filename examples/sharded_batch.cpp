// Shards a batch over the ranks of an MPI job. Each rank factors its own matrices with Kiln's
// ordinary calls, so nothing is communicated until the final total.

#include <cmath>
#include <cstdio>
#include <kiln/kiln.hpp>
#include <kiln/mpi.hpp>

constexpr int batch = 1001;
constexpr int n = 24;

KOKKOS_INLINE_FUNCTION double correlation(int matrix) { return 0.9 * matrix / batch; }

bool run(const Kokkos::DefaultExecutionSpace& exec, int rank, int ranks) {
  const int first = batch * rank / ranks;
  const int count = batch * (rank + 1) / ranks - first;

  // A(i, j) = correlation^|i − j|.
  const Kokkos::View<double***> a("a", count, n, n);
  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy<>(exec, 0, count), KOKKOS_LAMBDA(int b) {
        for (int j = 0; j < n; ++j) {
          for (int i = j; i < n; ++i)
            a(b, i, j) = i == j ? 1 : correlation(first + b) * a(b, i - 1, j);
        }
      });
  const Kokkos::View<int*> info("info", count);
  const Kokkos::View<double*> logdet("logdet", count);
  kiln::cholesky(exec, a, info);
  kiln::cholesky_logdet(exec, a, logdet);

  const bool all_factored = kiln::mpi::sum(exec, MPI_COMM_WORLD, info) == 0;
  const double total = kiln::mpi::sum(exec, MPI_COMM_WORLD, logdet);
  double expected = 0;
  for (int b = 0; b < batch; ++b)
    expected += (n - 1) * std::log(1 - correlation(b) * correlation(b));
  if (rank == 0)
    std::printf("%d ranks: the log-determinants add up to %.8f, expected %.8f\n", ranks, total,
                expected);
  return all_factored && std::abs(total - expected) < 1e-8;
}

int main(int argc, char** argv) {
  int provided = 0;  // Kokkos has threads, but only this one calls MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Kokkos::initialize(argc, argv);
  const bool right = run(Kokkos::DefaultExecutionSpace{}, rank, ranks);
  Kokkos::finalize();
  MPI_Finalize();
  return right ? 0 : 1;
}
