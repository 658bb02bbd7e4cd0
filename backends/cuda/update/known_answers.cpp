// A known answer for the update of a factorisation over MPI. The operands are small integers, one
// of them with more bits than fp16 has, so every sum is exact.

#include <numeric>

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

template <class T>
void try_update_as(Trials& trials) {
  constexpr Index k = 270;
  const IndexSet rows{0, 700, 50, 2, 1};
  const IndexSet columns{0, 700, 50, 2, 0};
  const Index m = rows.size();
  const Index n = columns.size();
  const auto integers = [](Index count, int limit) {
    std::vector<T> values(count);
    for (Index at = 0; at < count; ++at) values[at] = scattered(at, 2 * limit + 1) - limit;
    return values;
  };
  const std::vector<T> left = integers(m * k, 5000);
  const std::vector<T> above = integers(n * k, 3);
  const std::vector<T> before = integers(m * n, 100);
  std::vector<T> after = before;
  for (int i = 0; i < m; ++i) {
    for (Index j = 0; j < columns.position(rows.at(i) + 1); ++j)
      after[i * n + j] -= std::inner_product(&left[i * k], &left[i * k] + k, &above[j * k], T{0});
  }
  const Answer c = trials.expect(
      after, [](Index) { return 0.0; }, before);
  trials.run(
      UpdateProblem<T>{row_major(trials.upload(left), m, k), row_major(trials.upload(above), n, k),
                       row_major(static_cast<T*>(c.memory), m, n), rows, columns},
      {c});
  trials.release();
}

}  // namespace

template <>
void known_answers<ops::Update>(Trials& trials) {
  try_update_as<float>(trials);
  try_update_as<double>(trials);
}

}  // namespace kiln::cuda::check
