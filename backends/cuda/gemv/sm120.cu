#include "gemv/converting.cuh"

namespace kiln::cuda::sm120 {

cudaError_t launch_gemv(Any<ops::Gemv> problem, const Plan& plan, const Queue& queue) {
  return gemv::launch_converting(problem, plan, queue);
}

}  // namespace kiln::cuda::sm120
