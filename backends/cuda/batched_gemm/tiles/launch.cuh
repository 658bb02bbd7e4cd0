#pragma once

#include "batched_gemm/copies.hpp"
#include "batched_gemm/tiles/doubles.cuh"
#include "batched_gemm/tiles/floats.cuh"

namespace kiln::cuda::batched_gemm {

// c is turned so that the neighbours which a lane holds are neighbours in memory.
template <class FloatProduct, class DoubleProduct>
cudaError_t launch_tiles(Any<ops::BatchedGemm> problem, const Plan& plan, const Queue& queue) {
  std::shared_ptr<void> scratch;
  KILN_TRY(borrow(plan, queue, scratch));
  char* const memory = static_cast<char*>(scratch.get());
  return problem.visit([&](const auto& p) {
    if constexpr (sizeof(*p.a.data) == 8 && DoubleProduct::has_spare_warps) {
      return on_copies(p, memory, queue.stream, [&](const auto& dense, char* /*rest*/) {
        return start_doubles<DoubleProduct>(with_c_by_rows(false, dense), queue);
      });
    } else if constexpr (sizeof(*p.a.data) == 4) {
      return on_copies(p, memory, queue.stream, [&](const auto& dense, char* rest) {
        return start_floats<FloatProduct>(with_c_by_rows(true, dense), plan.parameters<TileGroup>(),
                                          rest, queue);
      });
    } else {
      return cudaErrorNotSupported;
    }
  });
}

}  // namespace kiln::cuda::batched_gemm
