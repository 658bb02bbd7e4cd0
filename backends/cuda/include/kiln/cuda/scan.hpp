#pragma once

#include <kiln/cuda/runtime.hpp>
#include <kiln/cuda/summands.hpp>

namespace kiln::cuda {

struct ScanShape {
  Index n = 0;
  bool total_is_like_y = true;
};

/// The variant is 1 for Blackwell's kernel.
Choice select_scan(const ScanShape& shape, const Device& device);

template <class In, class Out>
cudaError_t enqueue_scan(const ScanProblem<In, Out>& problem, const Queue& queue);

namespace sm100 {
template <class In, class Out>
cudaError_t enqueue_scan(const ScanProblem<In, Out>& problem, const Queue& queue);
}

template <class In, class Out, class Total>
Choice choose(const ScanProblem<In, Out, Total>& p, const Device& device) {
  using Output = typename Summands<In, Out>::Output;
  return select_scan({p.x.size(), std::is_same_v<Output, typename Summands<In, Total>::Output>},
                     device);
}

template <class In, class Out, class Total>
cudaError_t enqueue(const ScanProblem<In, Out, Total>& p, const Choice& choice,
                    const Queue& queue) {
  using Input = typename Summands<In, Out>::Input;
  using Output = typename Summands<In, Out>::Output;
  const auto kernel =
      choice.variant == 1 ? sm100::enqueue_scan<Input, Output> : enqueue_scan<Input, Output>;
  return kernel({p.kind, p.x.template as<const Input>(), p.y.template as<Output>(),
                 reinterpret_cast<Output*>(p.total)},
                queue);
}

}  // namespace kiln::cuda
