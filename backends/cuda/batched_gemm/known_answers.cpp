// Known answers for the batched GEMM: products of small integers, which are exact in every type.
// In floats and doubles one entry in each row of a has 19 bits, and so needs all three words.

#include "batched_gemm/known_answers.hpp"

#include <numeric>

namespace kiln::cuda::check {
namespace {

enum class Lay { by_rows, batch_fastest };

template <class T>
Strided<T, 3> laid(T* memory, Lay lay, Index batch, Index rows, Index columns) {
  if (lay == Lay::by_rows) return row_major(memory, batch, rows, columns);
  return {memory, {batch, rows, columns}, {1, batch, batch * rows}};
}

struct Size {
  Index batch, m, n, k;
};

// c = 2·c − a·b. `run(problem, answer)` makes the trial.
template <class In, class Out, class Run>
void try_products(Trials& trials, const Size& size, Lay lay, const Run& run) {
  const Index batch = size.batch, m = size.m, n = size.n, k = size.k;
  std::vector<In> a(batch * m * k), b(batch * k * n);
  std::vector<Out> before(batch * m * n), after(before.size());
  std::vector<int> rows(m * k), columns(n * k);
  for (Index at = 0; at < batch; ++at) {
    for (Index i = 0; i < m * k; ++i) {
      const int limit = sizeof(In) > 2 && i / k % k == i % k ? 1 << 19 : 1;
      rows[i] = scattered(at * m * k + i, 2 * limit + 1) - limit;
      laid(a.data(), lay, batch, m, k)(at, i / k, i % k) = detail::convert<In>(rows[i]);
    }
    for (Index i = 0; i < n * k; ++i) {
      columns[i] = scattered((batch * m + at * n) * k + i, 3) - 1;
      laid(b.data(), lay, batch, k, n)(at, i % k, i / k) = detail::convert<In>(columns[i]);
    }
    for (Index i = 0; i < m * n; ++i) {
      const int* const row = &rows[i / n * k];
      const int old = scattered(i, 20);
      laid(before.data(), lay, batch, m, n)(at, i / n, i % n) = detail::convert<Out>(old);
      laid(after.data(), lay, batch, m, n)(at, i / n, i % n) =
          detail::convert<Out>(2 * old - std::inner_product(row, row + k, &columns[i % n * k], 0));
    }
  }
  const Answer c = trials.expect(
      after, [](Index /*at*/) { return 0.0; }, before);
  run(BatchedGemmProblem<In, Out>{laid(trials.upload(a), lay, batch, m, k),
                                  laid(trials.upload(b), lay, batch, k, n),
                                  laid(static_cast<Out*>(c.memory), lay, batch, m, n), -1, 2},
      c);
  trials.release();
}

// Small as it is, a device of one multiprocessor gives it to the tile kernel.
constexpr Size for_tiles{1, 250, 230, 500};

template <class In, class Out>
void try_batches(Trials& trials, ops::Type<BatchedGemmProblem<In, Out>> /*types*/) {
  const auto run = [&](const auto& p, const Answer& c) { trials.run_as_if_large(p, {c}); };
  for (const Lay lay : {Lay::by_rows, Lay::batch_fastest}) {
    try_products<In, Out>(trials, {37, 11, 7, 13}, lay, run);
    try_products<In, Out>(trials, {5, 72, 56, 40}, lay, run);
  }
  if (sizeof(In) > 2) {
    try_products<In, Out>(trials, {20, 40, 35, 20}, Lay::batch_fastest, run);
    try_products<In, Out>(trials, {2, 125, 120, 500}, Lay::batch_fastest, run);
  }
  try_products<In, Out>(trials, sizeof(In) > 2 ? for_tiles : Size{1, 72, 56, 40}, Lay::by_rows,
                        run);
}

}  // namespace

void try_real_gemms(Trials& trials) {
  const auto run = [&](const auto& p, const Answer& c) {
    trials.run_as_if_large(p.matrix(0), {c});
  };
  constexpr Size for_split{1, 20, 24, 600};
  for (const Size& size : {for_tiles, for_split}) {
    try_products<float, float>(trials, size, Lay::by_rows, run);
    try_products<double, double>(trials, size, Lay::by_rows, run);
  }
}

template <>
void known_answers<ops::BatchedGemm>(Trials& trials) {
  ops::BatchedGemm::Problems::for_each([&](auto types) { try_batches(trials, types); });
}

}  // namespace kiln::cuda::check
