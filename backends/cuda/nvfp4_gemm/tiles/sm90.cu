// wgmma takes the decoded weights from registers, and one warp brings the activations by bulk
// copies.

#include "nvfp4_gemm/tiles/kernel.cuh"
#include "ptx/roles.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {
namespace {

struct Product {
  static constexpr auto& configs = nvfp4_gemm::wgmma_tiles;
  static constexpr int shared_bytes = most_shared_bytes;
  static constexpr bool all_warps_fill = false;

  static __device__ bool elect() { return ptx::elect(); }
  static __device__ void publish_barriers() { ptx::publish_barriers(); }

  template <class C>
  static __device__ void fill(std::uint8_t* stage, const uint4* from, ptx::Barrier& full) {
    if (!ptx::elect()) return;
    full.arrive_expecting(C::stage_bytes);
    full.load_bytes(stage, from, C::stage_bytes);
  }

  template <int Count>
  static __device__ __forceinline__ void begin(float (&sum)[Count]) {
    ptx::wgmma_declare(sum);
  }

  // The products of the call before this one are complete when it returns.
  template <class C>
  static __device__ __forceinline__ void multiply(float (&sum)[C::tokens / 2],
                                                  const std::uint32_t (&a)[2][2][4],
                                                  const std::uint8_t* stage, int first) {
    const std::uint64_t b = ptx::wgmma_descriptor(stage, C::product_bytes / 2, 128);
    ptx::wgmma_fence();
#pragma unroll
    for (int p = 0; p < 4; ++p) {
      ptx::wgmma<typename C::T>(sum, a[p / 2][p % 2],
                                ptx::wgmma_advance(b, (first + p) * C::product_bytes));
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
  }

  template <int Count>
  static __device__ __forceinline__ void end(float (&sum)[Count]) {
    ptx::wgmma_wait<0>();
    ptx::wgmma_settle(sum);
  }
};

}  // namespace

cudaError_t launch_nvfp4_tiles(Any<ops::Nvfp4Gemm> problem, const Plan& plan, const Queue& queue) {
  return nvfp4_gemm::launch_tiles<Product>(problem, plan, queue);
}

}  // namespace kiln::cuda::sm90
