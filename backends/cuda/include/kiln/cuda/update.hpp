#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

/// The kernels are built on the products of the Cholesky tile kernel, and are also retired with it.
Choice select_update(const Device& device);

template <class T>
Choice choose(const UpdateProblem<T>& /*p*/, const Device& device) {
  return select_update(device);
}

template <class T>
cudaError_t enqueue(const UpdateProblem<T>& p, const Choice& choice, const Queue& queue);

}  // namespace kiln::cuda
