#pragma once

#include <kiln/cuda/runtime.hpp>
#include <kiln/cuda/summands.hpp>

namespace kiln::cuda {

Choice select_sum(Index n, const Device& device);

template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue);

template <class In, class Out>
Choice choose(const SumProblem<In, Out>& p, const Device& device) {
  return select_sum(p.x.size(), device);
}

template <class In, class Out>
cudaError_t enqueue(const SumProblem<In, Out>& p, const Choice& /*choice*/, const Queue& queue) {
  using Input = typename Summands<In, Out>::Input;
  using Output = typename Summands<In, Out>::Output;
  return enqueue_sum<Input, Output>(
      {p.x.template as<const Input>(), reinterpret_cast<Output*>(p.result)}, queue);
}

}  // namespace kiln::cuda
