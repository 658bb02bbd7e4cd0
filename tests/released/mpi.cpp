// Kiln::mpi, as released. It runs on any number of ranks.

#include <cmath>
#include <kiln/mpi.hpp>

#include "released/views.hpp"

namespace released {
namespace {

int ranks() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

TEST(Released, SumAndScanOverMpi) {
  const Exec exec;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const auto x = filled<double*>({1, 2}, 2);
  const auto y = filled<double*>({0}, 2);
  const auto total = filled<double>({0});
  EXPECT_EQ(kiln::mpi::sum(exec, MPI_COMM_WORLD, x), 3.0 * ranks());
  kiln::mpi::sum(exec, MPI_COMM_WORLD, x, total);
  expect_near(total, {3.0 * ranks()});
  kiln::mpi::inclusive_scan(exec, MPI_COMM_WORLD, x, y);
  expect_near(y, {3.0 * rank + 1, 3.0 * rank + 3});
  kiln::mpi::exclusive_scan(exec, MPI_COMM_WORLD, x, y, total, kiln::Options{});
  expect_near(y, {3.0 * rank, 3.0 * rank + 1});
}

// A(i, j) = 4·(min(i, j) + 1) has a factor of twos, and its first column is all fours.
TEST(Released, CholeskyOverMpi) {
  const Exec exec;
  constexpr int n = 9;
  const kiln::mpi::Grid grid(MPI_COMM_WORLD, ranks(), 1, kiln::mpi::Order::by_columns);
  const int descriptor[9] = {1, 0, n, n, 2, 2, 0, 0, n};
  const auto layout = kiln::mpi::BlockCyclic::from_descriptor(descriptor);
  const kiln::mpi::BlockCyclic b_layout{n, 1, 2};
  const kiln::IndexSet rows = grid.own_rows(layout), columns = grid.own_columns(layout);
  Numbers entries, solution;
  for (int i = 0; i < rows.size(); ++i) {
    for (int j = 0; j < columns.size(); ++j)
      entries.push_back(4 * (std::min(rows.at(i), columns.at(j)) + 1));
    solution.push_back(rows.at(i) == 0 ? 1 : 0);
  }
  const auto a = filled<double**>(entries, rows.size(), columns.size());
  const auto b = filled<double**>({4}, rows.size(), 1);
  kiln::mpi::Options options;
  options.triangle = kiln::Triangle::upper;
  options.panel = 4;
  options.transport = kiln::mpi::Transport::staged;
  EXPECT_EQ(kiln::mpi::cholesky(exec, grid, layout, a, options), 0);
  EXPECT_NEAR(kiln::mpi::cholesky_logdet(exec, grid, layout, a), n * std::log(4.0), 1e-12);
  kiln::mpi::cholesky_solve(exec, grid, layout, a, b_layout, b, options);
  expect_near(b, solution);
}

}  // namespace
}  // namespace released
