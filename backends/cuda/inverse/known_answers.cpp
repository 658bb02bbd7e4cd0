// A known answer for the inverse. If L has ones on its diagonal and −1 just below it, L⁻¹ is a
// triangle of ones, and entry (i, j) of the inverse is n − max(i, j).

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

template <class T>
void try_inverse_as(Trials& trials, Index n) {
  constexpr Index batch = 2;
  std::vector<T> l(batch * n * n), inverse(l.size());
  for (Index at = 0; at < batch * n * n; ++at) {
    const Index i = at / n % n;
    const Index j = at % n;
    l[at] = i == j ? 1 : i == j + 1 ? -1 : 0;
    inverse[at] = static_cast<T>(n - std::max(i, j));
  }
  const Answer answer = trials.expect(
      inverse, [](Index) { return 0.0; }, l);
  const auto matrices = row_major(static_cast<T*>(answer.memory), batch, n, n);
  trials.run(CholeskyInverseProblem<T>{matrices, matrices}, {answer});
  trials.release();
}

}  // namespace

template <>
void known_answers<ops::Inverse>(Trials& trials) {
  for (const Index n : {7, 15, 31, 62, 125, 300}) {
    try_inverse_as<float>(trials, n);
    try_inverse_as<double>(trials, n);
  }
}

}  // namespace kiln::cuda::check
