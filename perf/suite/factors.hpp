#pragma once

// What the benchmarks of Cholesky's family share. Every contender gets the same column-major
// matrices, and the factors are Kiln's.

#include <array>

#include "suite/sample.hpp"
#include "suite/shapes.hpp"
#include "support/cholesky_reference.hpp"

namespace kiln::perf {

using Size = std::array<Index, 3>;  // batch, n and columns

// A host gets fewer and smaller of the large ones.
inline std::vector<Size> family_sizes(const Lister& list) {
  if (list.quick) return {{2000, 32, 32}};
  if (list.gpu) {
    return {{100000, 8, 8}, {10000, 32, 32}, {1000, 100, 100},
            {64, 512, 512}, {1, 4096, 4096}, {1, 16384, 16384}};
  }
  return {{100000, 8, 8}, {10000, 32, 32}, {1000, 100, 100},
          {8, 512, 512},  {1, 1024, 1024}, {1, 2048, 2048}};
}

template <class T>
void add_shape(Lister& list, const char* operation, const char* group, const std::string& label,
               const Size& size, Workload (*make)(const Machine&, Index, Index, Index)) {
  list.shapes.push_back({operation, name_of<T>, label, group,
                         [=](const Machine& on) { return make(on, size[0], size[1], size[2]); }});
  list.shapes.back().batched = size[0] > 1;
  list.shapes.back().has_kokkos_peer = false;
  // The portable path would only repeat that of the real shapes, at four times the length.
  list.shapes.back().vendor_only = is_complex<T>;
}

template <class T>
Strided<T, 3> by_columns(T* data, Index batch, Index n, Index columns) {
  return transposed(row_major(data, batch, columns, n));
}

template <class T>
Strided<T, 3> random_matrices(Workload& w, const Machine& machine, Index batch, Index n,
                              Index columns) {
  return by_columns(w.random<T>(machine, fill_for<T>, 1, batch * n * columns).data, batch, n,
                    columns);
}

// A copy of `given`, which the workload restores before each call.
template <class T>
Strided<T, 3> overwritten_copy(Workload& w, const Machine& machine, const Strided<T, 3>& given) {
  Strided<T, 3> copy = given;
  copy.data = w.allocate<T>(machine, 1, given.size()).data;
  w.pristine = given.data;
  w.counts_bytes = false;
  w.one_by_one = true;
  w.reset = [&target = machine.target(), given, copy] {
    target.copy(copy.data, given.data, copy.size() * sizeof(T), support::Direction::within);
  };
  return copy;
}

// Positive definite matrices, and their factors with zeros above.
template <class T>
struct Factors {
  Strided<T, 3> a, l;

  Factors(Workload& w, const Machine& machine, Index batch, Index n)
      : a(by_columns(w.allocate<T>(machine, 1, batch * n * n).data, batch, n, n)),
        l(random_matrices<T>(w, machine, batch, n, n)) {
    machine.gram(l.data, a.data, batch, n);
    machine.target().run(CholeskyProblem<T>{a, l, slice(w.allocate<int>(machine, 1, batch), 0),
                                            Triangle::lower, OtherTriangle::zero},
                         nullptr);
  }
};

// Some rows and columns of a few matrices of a batch stand for all.
struct Sample {
  std::vector<Index> matrices, rows, columns;

  Sample(Index batch, Index n, Index width)
      : matrices(spread(batch, n <= 128 ? 32 : 2)),
        rows(spread(n, 64)),
        columns(spread(width, 3)) {}
};

// The backward error of a·x = b in the sample. `x_of(matrix)` and `b_of(matrix)` give its columns.
// These matrices need no more than the rule's floor.
template <class T, class X, class B>
Outcome judge_solution(const Machine& machine, const Sample& sample, const Strided<T, 3>& a,
                       const X& x_of, const B& b_of) {
  const Index n = a.extent[1];
  const auto count = static_cast<Index>(sample.columns.size());
  Outcome outcome;
  for (const Index matrix : sample.matrices) {
    const double error = support::backward_error(
        download_rows(machine, slice(a, matrix), sample.rows).data(), n, x_of(matrix).data(),
        pick_columns(b_of(matrix), n, sample.rows).data(), count,
        static_cast<Index>(sample.rows.size()));
    if (std::isnan(error)) return {error, false};
    outcome.error = std::max(outcome.error, error);
  }
  outcome.meets_rule = outcome.error <= support::allowed_residual<T>(0.0);
  return outcome;
}

// For `x_of` and `b_of`.
template <class T>
auto sampled_columns(const Machine& machine, const Sample& sample, const Strided<T, 3>& all) {
  return [&machine, &sample, all](Index matrix) {
    return download_rows(machine, transposed(slice(all, matrix)), sample.columns);
  };
}

// GEMM's rule for c = a·b in the sample. A symmetric c is a·aᴴ for b = aᵀ, and only its lower
// triangle is read. Only that may be complex.
template <class T>
Outcome judge_product(const Machine& machine, const Sample& sample, const Strided<T, 3>& a,
                      const Strided<T, 3>& b, const Strided<T, 3>& c, bool symmetric) {
  support::Verdict verdict;
  for (const Index matrix : sample.matrices) {
    const support::ProductOf<support::Wide<T>> product(
        static_cast<Index>(sample.columns.size()), static_cast<Index>(sample.rows.size()),
        a.extent[2], support::doubles(sampled_columns(machine, sample, b)(matrix)),
        support::doubles(download_rows(machine, slice(a, matrix), sample.rows)));
    const auto columns = symmetric ? download_symmetric(machine, slice(c, matrix), sample.columns)
                                   : sampled_columns(machine, sample, c)(matrix);
    product.judge(verdict, pick_columns(columns, c.extent[1], sample.rows).data());
  }
  return outcome_of(verdict);
}

}  // namespace kiln::perf
