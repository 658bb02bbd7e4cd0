#include <kiln/cuda/cholesky.hpp>

#include "cholesky/kernels.hpp"

namespace kiln::cuda {

template <class T>
cudaError_t enqueue(const CholeskyProblem<T>& problem, const Choice& choice, const Queue& queue) {
  const CholeskyProblem<T> p = detail::lower_form(problem);
  switch (static_cast<CholeskyVariant>(choice.variant)) {
    case CholeskyVariant::registers:
      return factor_in_registers(p, queue.stream);
    case CholeskyVariant::shared:
      return factor_in_shared(p, 0, queue.stream);
    case CholeskyVariant::blocked:
      return factor_blocked(p, queue.stream, queue.device.multiprocessors);
  }
  return cudaErrorInvalidValue;
}

template cudaError_t enqueue(const CholeskyProblem<float>&, const Choice&, const Queue&);
template cudaError_t enqueue(const CholeskyProblem<double>&, const Choice&, const Queue&);

}  // namespace kiln::cuda
