// block_jacobi FILE.mtx
//
// Conjugate gradients on a sparse matrix, preconditioned by its diagonal blocks. The blocks differ
// in size, and are factored in one call and solved with in one call.

#include <cmath>
#include <cstdio>
#include <fstream>
#include <kiln/kiln.hpp>
#include <map>

using Exec = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;
using SparseRows = std::vector<std::map<int, double>>;

SparseRows read_matrix(const char* path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  if (line.find("coordinate real symmetric") == std::string::npos)
    throw std::runtime_error("cannot be read as a coordinate real symmetric Matrix Market file");
  while (file.peek() == '%') std::getline(file, line);
  int n = 0;
  int columns = 0;
  int entries = 0;
  if (!(file >> n >> columns >> entries) || n < 1 || n != columns)
    throw std::runtime_error("has no line that gives a square size and a count of entries");
  SparseRows rows(n);
  for (int i = 0, j = 0; entries > 0; --entries) {
    double value = 0;
    if (!(file >> i >> j >> value) || std::min(i, j) < 1 || std::max(i, j) > n)
      throw std::runtime_error("has a missing or misplaced entry");
    rows[i - 1][j - 1] += value;  // Assembly may list an entry more than once.
  }
  for (int i = 0; i < n; ++i) {
    for (const auto& [j, value] : rows[i]) rows[j].emplace(i, value);
  }
  return rows;
}

template <class T>
Kokkos::View<T*> upload(const std::vector<T>& values) {
  Kokkos::View<T*> view("upload", values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

struct Csr {
  Kokkos::View<int*> starts, columns;
  Vector values;

  explicit Csr(const SparseRows& rows) {
    std::vector<int> all_starts{0};
    std::vector<int> all_columns;
    std::vector<double> all_values;
    for (const auto& row : rows) {
      for (const auto& [column, value] : row) {
        all_columns.push_back(column);
        all_values.push_back(value);
      }
      all_starts.push_back(static_cast<int>(all_columns.size()));
    }
    starts = upload(all_starts);
    columns = upload(all_columns);
    values = upload(all_values);
  }

  KOKKOS_INLINE_FUNCTION double row_times(int i, const Vector& x) const {
    double sum = 0;
    for (int at = starts(i); at < starts(i + 1); ++at) sum += values(at) * x(columns(at));
    return sum;
  }
};

// An application would follow its mesh or its physics.
std::vector<int> block_orders(int n) {
  std::vector<int> orders;
  for (; n > 0; n -= orders.back()) orders.push_back(std::min(n, 4 << orders.size() % 5));
  return orders;
}

bool run(const Exec& exec, const SparseRows& rows) {
  const auto n = static_cast<int>(rows.size());
  const kiln::MixedBatch blocks(exec, block_orders(n));
  std::vector<double> dense(blocks.entries());
  for (int m = 0; m < blocks.size(); ++m) {
    const auto first = blocks.first_row(m);
    for (int i = 0; i < blocks.order(m); ++i) {
      for (const auto& [column, value] : rows[first + i]) {
        if (column >= first && column <= first + i)
          dense[blocks.entry(m, i, column - first)] = value;
      }
    }
  }
  const Vector l = upload(dense);
  const Kokkos::View<int*> info("info", blocks.size());
  kiln::Workspace workspace;
  const kiln::Options options{&workspace};
  kiln::cholesky(exec, l, info, blocks, options);
  if (kiln::sum(exec, info) != 0) throw std::runtime_error("is not positive definite");

  // The solution is all ones.
  const Csr a(rows);
  const Kokkos::RangePolicy<> each_row(exec, 0, n);
  const Vector ones = upload(std::vector<double>(n, 1));
  const Vector x("x", n), r("r", n), z("z", n), p("p", n), q("q", n), terms("terms", n);
  Kokkos::parallel_for(
      "start", each_row, KOKKOS_LAMBDA(int i) { r(i) = z(i) = a.row_times(i, ones); });
  double first_rz = 0;
  double last_rz = 1;
  int steps = 0;
  for (; steps < 10 * n; ++steps) {
    kiln::cholesky_solve(exec, l, z, blocks, options);
    Kokkos::parallel_for(
        "r.z", each_row, KOKKOS_LAMBDA(int i) { terms(i) = r(i) * z(i); });
    const double rz = kiln::sum(exec, terms, options);
    if (steps == 0) first_rz = rz;
    if (rz <= 1e-26 * first_rz) break;
    const double beta = rz / last_rz;
    Kokkos::parallel_for(
        "p", each_row, KOKKOS_LAMBDA(int i) { p(i) = z(i) + beta * p(i); });
    Kokkos::parallel_for(
        "q", each_row, KOKKOS_LAMBDA(int i) {
          q(i) = a.row_times(i, p);
          terms(i) = p(i) * q(i);
        });
    const double alpha = rz / kiln::sum(exec, terms, options);
    Kokkos::parallel_for(
        "step", each_row, KOKKOS_LAMBDA(int i) {
          x(i) += alpha * p(i);
          z(i) = r(i) -= alpha * q(i);
        });
    last_rz = rz;
  }

  Kokkos::parallel_for(
      "error", each_row, KOKKOS_LAMBDA(int i) { terms(i) = (x(i) - 1) * (x(i) - 1); });
  const double error = std::sqrt(kiln::sum(exec, terms) / n);
  std::printf("%d rows in %d blocks: error %.1e after %d steps\n", n,
              static_cast<int>(blocks.size()), error, steps);
  return error < 1e-6;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 2) throw std::runtime_error("must be named, as in: block_jacobi FILE.mtx");
  return run(Exec{}, read_matrix(argv[1])) ? 0 : 1;
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "block_jacobi: the matrix %s\n", error.what());
  return 1;
}
