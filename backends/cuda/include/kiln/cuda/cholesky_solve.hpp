#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

struct SolveShape {
  Index batch = 0;
  Index n = 0;  ///< The largest order.
  Index columns = 0;
  int element_bytes = sizeof(float);
  Sweeps sweeps = Sweeps::both;
};

template <class T>
SolveShape shape_of(const CholeskySolveProblem<T>& p) {
  static_assert(detail::is_real<T>, "kiln::cuda: cholesky_solve takes float or double");
  return {detail::batch_of(p), detail::largest_of(p), p.b.extent[2], sizeof(T), p.sweeps};
}

enum class SolveVariant { staged, tiles };

Choice select_solve(const SolveShape& shape, const Device& device);

template <class T>
Choice choose(const CholeskySolveProblem<T>& p, const Device& device) {
  return select_solve(shape_of(p), device);
}

template <class T>
cudaError_t enqueue(const CholeskySolveProblem<T>& problem, const Choice& choice,
                    const Queue& queue);

}  // namespace kiln::cuda
