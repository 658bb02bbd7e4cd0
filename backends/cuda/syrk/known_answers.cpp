// Known answers for syrk. The operand is small integers but for one entry with 19 bits in each row,
// which meets only small ones. So every sum off the diagonal is exact, and needs all three words.

#include <numeric>

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

template <class T>
void try_syrk_as(Trials& trials, Index batch, Index n, Index k) {
  std::vector<T> a(batch * n * k), before(batch * n * n);
  for (Index at = 0; at < batch * n * k; ++at) {
    const int limit = at / k % n == at % k ? 1 << 19 : 3;
    a[at] = static_cast<T>(scattered(at, 2 * limit + 1) - limit);
  }
  for (Index at = 0; at < batch * n * n; ++at) before[at] = static_cast<T>(scattered(at, 100));
  std::vector<T> after = before;
  for (Index row = 0; row < batch * n; ++row) {
    for (Index j = 0; j <= row % n; ++j) {
      const double dot =
          std::inner_product(&a[row * k], &a[row * k] + k, &a[(row - row % n + j) * k], 0.0);
      after[row * n + j] = static_cast<T>(2 * before[row * n + j] - dot);
    }
  }
  const Answer c = trials.expect(
      after, [&](Index at) { return at / n % n == at % n ? 1e-5 * std::abs(after[at]) : 0.0; },
      before);
  trials.run(
      SyrkProblem<T>{row_major(trials.upload(a), batch, n, k),
                     row_major(static_cast<T*>(c.memory), batch, n, n), Triangle::lower, -1, 2},
      {c});
  trials.release();
}

}  // namespace

// The last is split along k.
template <>
void known_answers<ops::Syrk>(Trials& trials) {
  constexpr Index shapes[][3] = {{3, 7, 20},    {3, 15, 20},   {3, 31, 70},
                                 {3, 125, 140}, {1, 300, 330}, {1, 20, 1000}};
  for (const auto& [batch, n, k] : shapes) {
    try_syrk_as<float>(trials, batch, n, k);
    try_syrk_as<double>(trials, batch, n, k);
  }
}

}  // namespace kiln::cuda::check
