// The GEMV for any device, and the way to Blackwell's.

#include "gemv/kernel.cuh"
#include "gemv/sm100.hpp"

namespace kiln::cuda {

template <class Out>
cudaError_t enqueue(const GemvProblem<Out>& problem, const Choice& choice, const Queue& queue) {
  using namespace gemv;
  if (choice.variant > sm100::gemv_variants)
    return sm100::enqueue_gemv(problem, choice.variant - sm100::gemv_variants, queue);
  return choice.variant == 2 ? start_product<IntegerProduct<rows, 2>, 2>(problem, queue)
                             : start_product<IntegerProduct<rows, 1>, 1>(problem, queue);
}

template <class In, class Out>
cudaError_t enqueue(const WeightGemvProblem<In, Out>& problem,
                    [[maybe_unused]] const Choice& choice, const Queue& queue) {
  using namespace gemv;
  if constexpr (std::is_same_v<In, half>) {
    if (choice.variant > sm100::gemv_variants)
      return sm100::enqueue_gemv(problem, choice.variant - sm100::gemv_variants, queue);
  }
  if constexpr (std::is_same_v<In, float>) {
    return start_product<FloatProduct<rows>, 1>(problem, queue);
  } else {
    return choice.variant == 2 ? start_product<TensorProduct<In, rows, 2>, 2>(problem, queue)
                               : start_product<TensorProduct<In, rows, 1>, 1>(problem, queue);
  }
}

#define KILN_INSTANTIATE(Out)                                                                     \
  template cudaError_t enqueue(const GemvProblem<Out>&, const Choice&, const Queue&);             \
  template cudaError_t enqueue(const WeightGemvProblem<half, Out>&, const Choice&, const Queue&); \
  template cudaError_t enqueue(const WeightGemvProblem<bfloat16, Out>&, const Choice&,            \
                               const Queue&);                                                     \
  template cudaError_t enqueue(const WeightGemvProblem<float, Out>&, const Choice&, const Queue&);
KILN_INSTANTIATE(half)
KILN_INSTANTIATE(bfloat16)
KILN_INSTANTIATE(float)

}  // namespace kiln::cuda
