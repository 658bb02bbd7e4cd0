// mma.sync takes the decoded weights, and all the warps bring the activations by cp.async.

#include "nvfp4_gemm/tiles/kernel.cuh"
#include "ptx/matrix.cuh"
#include "ptx/mma.cuh"

namespace kiln::cuda::sm80 {
namespace {

struct Product {
  static constexpr auto& configs = nvfp4_gemm::mma_tiles;
  static constexpr int shared_bytes = least_shared_bytes;
  static constexpr bool all_warps_fill = true;

  static __device__ bool elect() { return threadIdx.x % warp_size == 0; }
  static __device__ void publish_barriers() {}

  template <class C>
  static __device__ void fill(std::uint8_t* stage, const uint4* from, ptx::Barrier& full) {
    constexpr int units = C::stage_bytes / sizeof(uint4);
    static_assert(units % C::threads == 0);
#pragma unroll
    for (int first = 0; first < units; first += C::threads) {
      const int unit = first + threadIdx.x;
      ptx::copy_async_unit(ptx::shared_address(stage) + unit * sizeof(uint4), from + unit);
    }
    full.arrive_after_copies();
  }

  template <int Count>
  static __device__ __forceinline__ void begin(float (&sum)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; ++i) sum[i] = 0;
  }

  template <class C>
  static __device__ __forceinline__ void multiply(float (&sum)[C::tokens / 2],
                                                  const std::uint32_t (&a)[2][2][4],
                                                  const std::uint8_t* stage, int first) {
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned own =
        ptx::shared_address(stage) + lane / 16 * (C::product_bytes / 2) + lane % 16 * sizeof(uint4);
#pragma unroll
    for (int p = 0; p < 4; ++p) {
#pragma unroll
      for (int token = 0; token < C::tokens; token += 16) {
        std::uint32_t b[4];
        ptx::load_core_matrices(b, own + (first + p) * C::product_bytes + token * sizeof(uint4));
#pragma unroll
        for (int h = 0; h < 2; ++h) {
          ptx::mma_in<typename C::T>(reinterpret_cast<float(&)[4]>(sum[token / 2 + 4 * h]),
                                     a[p / 2][p % 2], {b[h], b[2 + h]});
        }
      }
    }
  }

  template <int Count>
  static __device__ void end(float (&/*sum*/)[Count]) {}
};

}  // namespace

cudaError_t launch_nvfp4_tiles(Any<ops::Nvfp4Gemm> problem, const Plan& plan, const Queue& queue) {
  return nvfp4_gemm::launch_tiles<Product>(problem, plan, queue);
}

}  // namespace kiln::cuda::sm80
