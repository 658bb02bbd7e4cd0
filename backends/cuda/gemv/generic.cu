// The GEMV for any device.

#include "gemv/kernel.cuh"
#include "gemv/products.cuh"

namespace kiln::cuda {
namespace {

using namespace gemv;

template <int Blocks, class Out>
cudaError_t start_loading(const GemvProblem<Out>& p, const Queue& queue) {
  return start_product<IntegerProduct<rows, Blocks>, Blocks>(p, queue);
}

template <int Blocks, class In, class Out>
cudaError_t start_loading(const WeightGemvProblem<In, Out>& p, const Queue& queue) {
  if constexpr (std::is_same_v<In, float>) {
    return start_product<FloatProduct<rows>, 1>(p, queue);
  } else {
    return start_product<TensorProduct<In, rows, Blocks>, Blocks>(p, queue);
  }
}

}  // namespace

cudaError_t launch_gemv(Any<ops::Gemv> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) {
    return plan.parameters<int>() == 2 ? start_loading<2>(p, queue) : start_loading<1>(p, queue);
  });
}

}  // namespace kiln::cuda
