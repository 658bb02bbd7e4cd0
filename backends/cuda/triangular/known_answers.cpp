// Known answers for trsm and trmm: a well-conditioned triangle and its product with small integers,
// in both directions.

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

template <TriangularKind Kind, class T>
void try_triangle(Trials& trials, Index batch, Index n, Index columns, Triangle triangle) {
  constexpr int steps = 1000000007;
  const bool lower = triangle == Triangle::lower;
  std::vector<T> a(batch * n * n), x(batch * n * columns), y(x.size());
  for (Index at = 0; at < batch * n * n; ++at) {
    const double entry = (2.0 * scattered(at, steps) / steps - 1) / std::sqrt(4 * n);
    a[at] = static_cast<T>(at / n % n == at % n ? 2 : entry);
  }
  for (Index at = 0; at < batch * n * columns; ++at) x[at] = static_cast<T>(scattered(at, 9) - 4);
  for (Index row = 0; row < batch * n; ++row) {
    const Index i = row % n;
    std::vector<double> sums(columns);
    for (Index k = lower ? 0 : i; k < (lower ? i + 1 : n); ++k) {
      for (Index j = 0; j < columns; ++j)
        sums[j] += double{a[row * n + k]} * x[(row - i + k) * columns + j];
    }
    std::copy(sums.begin(), sums.end(), &y[row * columns]);
  }
  const auto within = [](Index) { return sizeof(T) == 4 ? 1e-5 : 1e-13; };
  const bool solves = Kind == TriangularKind::solve;
  const Answer b = trials.expect(solves ? x : y, within, solves ? y : x);
  trials.run(TriangularProblem<Kind, T>{row_major(trials.upload(a), batch, n, n),
                                        row_major(static_cast<T*>(b.memory), batch, n, columns),
                                        Side::left, triangle},
             {b});
  trials.release();
}

template <TriangularKind Kind>
void try_triangles(Trials& trials, Index batch, Index n, Index columns) {
  try_triangle<Kind, float>(trials, batch, n, columns, Triangle::lower);
  try_triangle<Kind, double>(trials, batch, n, columns, Triangle::upper);
}

template <TriangularKind Kind>
void try_orders(Trials& trials) {
  for (const Index n : {7, 15, 31, 62, 125}) try_triangles<Kind>(trials, 3, n, 19);
  try_triangles<Kind>(trials, 1, 380, 500);
}

}  // namespace

template <>
void known_answers<ops::Trsm>(Trials& trials) {
  try_orders<TriangularKind::solve>(trials);
  try_triangles<TriangularKind::solve>(trials, 1, 700, 1);
}

template <>
void known_answers<ops::Trmm>(Trials& trials) {
  try_orders<TriangularKind::multiply>(trials);
}

}  // namespace kiln::cuda::check
