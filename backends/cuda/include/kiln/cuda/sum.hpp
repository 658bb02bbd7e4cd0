#pragma once

#include <kiln/cuda/runtime.hpp>
#include <kiln/cuda/summands.hpp>

namespace kiln::cuda {

/// `packed` says that x is contiguous and aligned to 32 bytes. The variant is 1 for Blackwell's
/// kernel.
Choice select_sum(Index n, const Device& device, bool packed = true);

template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue);

namespace sm100 {
template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue);
}

template <class In, class Out>
Choice choose(const SumProblem<In, Out>& p, const Device& device) {
  return select_sum(p.x.size(), device,
                    p.x.stride[0] == 1 && reinterpret_cast<std::uintptr_t>(p.x.data) % 32 == 0);
}

template <class In, class Out>
cudaError_t enqueue(const SumProblem<In, Out>& p, const Choice& choice, const Queue& queue) {
  using Input = typename Summands<In, Out>::Input;
  using Output = typename Summands<In, Out>::Output;
  const auto kernel =
      choice.variant == 1 ? sm100::enqueue_sum<Input, Output> : enqueue_sum<Input, Output>;
  return kernel({p.x.template as<const Input>(), reinterpret_cast<Output*>(p.result)}, queue);
}

}  // namespace kiln::cuda
