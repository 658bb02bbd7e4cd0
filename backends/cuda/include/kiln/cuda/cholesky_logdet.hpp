#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

Choice select_logdet(Index batch, const Device& device);

template <class T>
Choice choose(const CholeskyLogdetProblem<T>& p, const Device& device) {
  static_assert(detail::is_real<T>, "kiln::cuda: cholesky_logdet takes float or double");
  return select_logdet(detail::batch_of(p), device);
}

template <class T>
cudaError_t enqueue(const CholeskyLogdetProblem<T>& problem, const Choice& choice,
                    const Queue& queue);

}  // namespace kiln::cuda
