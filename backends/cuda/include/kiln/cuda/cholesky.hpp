#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

struct CholeskyShape {
  Index batch = 0;
  Index n = 0;
};

enum class CholeskyVariant { registers, shared, blocked };

Choice select_cholesky(const CholeskyShape& shape, const Device& device);

template <class T>
Choice choose(const CholeskyProblem<T>& p, const Device& device) {
  static_assert(detail::is_real<T>, "kiln::cuda: cholesky takes float or double");
  return select_cholesky({p.a.extent[0], p.a.extent[1]}, device);
}

template <class T>
cudaError_t enqueue(const CholeskyProblem<T>& problem, const Choice& choice, const Queue& queue);

}  // namespace kiln::cuda
