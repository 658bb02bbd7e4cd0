// Persistent blocks walk the tiles of c. One thread feeds a ring of shared-memory stages by TMA.
// Each consumer warpgroup multiplies 64 rows by wgmma and stores them from registers, while the
// ring already fills for the next tile.

#include <kiln/cuda/gemm.hpp>

#include "gemm/sm90_configs.hpp"
#include "gemm/tensor_map.hpp"
#include "ptx/tma.cuh"
#include "ptx/wgmma.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm90 {
namespace {

constexpr int group_size = 4 * warp_size;
constexpr int group_rows = 64;
constexpr int swizzle_span = 1024;

template <int Variant>
struct Config {
  static constexpr int tile_m = gemm_configs[Variant].tile_m;
  static constexpr int tile_n = gemm_configs[Variant].tile_n;
  static constexpr int stages = gemm_configs[Variant].stages;
  static constexpr int consumers = tile_m / group_rows * group_size;
  static constexpr int threads = consumers + warp_size;

  struct Ring {
    struct {
      std::uint16_t a[tile_m][gemm_tile_k];
      std::uint16_t b[tile_n][gemm_tile_k];
    } stage[stages];
    ptx::Barrier full[stages], empty[stages];
  };
  static constexpr int shared_bytes = sizeof(Ring) + swizzle_span;
  static_assert(shared_bytes <= 227 * 1024);

  struct Cursor {
    int stage = 0;
    unsigned parity = 0;

    __device__ void advance() {
      if (++stage < stages) return;
      stage = 0;
      parity ^= 1;
    }
  };
};

struct Schedule {
  int tile_rows, tile_columns, k_steps;
  unsigned stage_bytes;

  __host__ __device__ Index tiles() const { return Index{tile_rows} * tile_columns; }

  // Down the columns of a band of rows, so that the tiles in flight share their operands in L2.
  __device__ int2 position(Index tile) const {
    constexpr int band = 16;
    const Index band_tiles = Index{band} * tile_columns;
    const int top = static_cast<int>(tile / band_tiles) * band;
    const int height = min(band, tile_rows - top);
    const auto within = static_cast<unsigned>(tile % band_tiles);
    return make_int2(top + within % height, within / height);
  }
};

template <class C>
__device__ void produce(typename C::Ring& ring, const CUtensorMap& a, const CUtensorMap& b,
                        const Schedule& schedule) {
  typename C::Cursor at;
  for (Index tile = blockIdx.x; tile < schedule.tiles(); tile += gridDim.x) {
    const auto [row, column] = schedule.position(tile);
    for (int step = 0; step < schedule.k_steps; ++step, at.advance()) {
      ring.empty[at.stage].wait(at.parity ^ 1);
      ptx::Barrier& full = ring.full[at.stage];
      full.arrive_expecting(schedule.stage_bytes);
      full.load_box(ring.stage[at.stage].b, b, step * gemm_tile_k, column * C::tile_n);
      full.load_box(ring.stage[at.stage].a, a, step * gemm_tile_k, row * C::tile_m);
    }
  }
}

// One step's products stay in flight while the next step's are issued; its stage is released after.
template <class C, class In>
__device__ void multiply(float (&sum)[C::tile_n / 2], typename C::Ring& ring,
                         typename C::Cursor& at, int k_steps) {
  const int first_row = threadIdx.x / group_size * group_rows;
  const bool releases = threadIdx.x % warp_size == 0;
  int previous = 0;
  for (int step = 0; step < k_steps; ++step, at.advance()) {
    ring.full[at.stage].wait(at.parity);
    __syncwarp();
    const auto& stage = ring.stage[at.stage];
    ptx::wgmma_fence();
#pragma unroll
    for (int k = 0; k < gemm_tile_k; k += 16) {
      ptx::wgmma<In>(sum, ptx::wgmma_descriptor(&stage.a[first_row][k]),
                     ptx::wgmma_descriptor(&stage.b[0][k]), step > 0 || k > 0);
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
    if (step > 0 && releases) ring.empty[previous].arrive();
    previous = at.stage;
  }
  ptx::wgmma_wait<0>();
  ptx::wgmma_settle(sum);
  if (releases) ring.empty[previous].arrive();
}

template <int Count, class Out>
__device__ void store(const float (&sum)[Count], const Strided<Out, 2>& c, float alpha,
                      float beta) {
  const int columns = static_cast<int>(c.extent[1]);
  const int column = threadIdx.x % 4 * 2;
#pragma unroll
  for (int lower = 0; lower < 2; ++lower) {
    const int row = threadIdx.x / warp_size * 16 + threadIdx.x % warp_size / 4 + 8 * lower;
    if (row >= c.extent[0]) return;
    const Strided<Out, 1> line = slice(c, row);
    const float* value = sum + 2 * lower;
    if (beta == 0 && columns == 2 * Count && is_packed<2>(line)) {
#pragma unroll
      for (int j = 0; j < Count / 4; ++j) {
        store_pack(line.data + column + 8 * j,
                   Pack<Out, 2>{{convert<Out>(alpha * value[4 * j]),
                                 convert<Out>(alpha * value[4 * j + 1])}});
      }
    } else {
      Out* out = &line(column);
#pragma unroll
      for (int j = 0; j < Count / 4; ++j) {
#pragma unroll
        for (int e = 0; e < 2; ++e) {
          if (8 * j + e < columns - column)
            detail::store_scaled(*out, value[4 * j + e], alpha, beta);
          out += (e == 0 ? 1 : 7) * line.stride[0];
          asm volatile(
              ""
              : "+l"(out));  // Or every offset is computed ahead of the tile loop, and spills.
        }
      }
    }
  }
}

template <class C, class In, class Out>
__global__ __launch_bounds__(C::threads, 1) void gemm_kernel(const __grid_constant__ CUtensorMap a,
                                                             const __grid_constant__ CUtensorMap b,
                                                             Strided<Out, 2> c, float alpha,
                                                             float beta, Schedule schedule) {
  extern __shared__ std::uint8_t shared[];
  const auto padding = -static_cast<unsigned>(__cvta_generic_to_shared(shared)) % swizzle_span;
  auto& ring = *reinterpret_cast<typename C::Ring*>(shared + padding);
  if (threadIdx.x < C::stages) {
    ring.full[threadIdx.x].init(1);
    ring.empty[threadIdx.x].init(C::consumers / warp_size);
    ptx::publish_barriers();
  }
  __syncthreads();

  if (threadIdx.x >= C::consumers) {
    if (threadIdx.x == C::consumers) produce<C>(ring, a, b, schedule);
    return;
  }
  typename C::Cursor at;
  float sum[C::tile_n / 2] = {};
  for (Index tile = blockIdx.x; tile < schedule.tiles(); tile += gridDim.x) {
    multiply<C, In>(sum, ring, at, schedule.k_steps);
    const auto [row, column] = schedule.position(tile);
    store(sum, block(c, row * C::tile_m, column * C::tile_n, C::tile_m, C::tile_n), alpha, beta);
  }
}

template <int Variant, class In, class Out>
cudaError_t enqueue_variant(const GemmProblem<In, Out>& p, int variant, const Queue& queue) {
  if constexpr (Variant + 1 < gemm_configs.size()) {
    if (variant != Variant) return enqueue_variant<Variant + 1>(p, variant, queue);
  }
  using C = Config<Variant>;
  // This comes first because it also gives a new host thread the context that the tensor maps need.
  KILN_TRY(allow_shared(gemm_kernel<C, In, Out>, C::shared_bytes));

  // The box is no taller than a. The stage's other rows hold anything, and reach only rows of the
  // product that are not stored.
  const GemmShape shape = gemm_shape(p);
  const auto a_rows = static_cast<int>(std::min<Index>(C::tile_m, shape.m));
  CUtensorMap a;
  CUtensorMap b;
  KILN_TRY(
      make_tensor_map(a, p.a.data, shape.m, shape.k, shape.a.row_bytes, {a_rows, gemm_tile_k}));
  KILN_TRY(
      make_tensor_map(b, p.b.data, shape.n, shape.k, shape.b.row_bytes, {C::tile_n, gemm_tile_k}));

  const Schedule schedule{static_cast<int>(ceil_div(shape.m, C::tile_m)),
                          static_cast<int>(ceil_div(shape.n, C::tile_n)),
                          static_cast<int>(ceil_div(shape.k, gemm_tile_k)),
                          static_cast<unsigned>((a_rows + C::tile_n) * gemm_tile_k * sizeof(In))};
  const Index blocks = std::min<Index>(schedule.tiles(), queue.device.multiprocessors);
  return start(gemm_kernel<C, In, Out>, {blocks, C::threads, C::shared_bytes}, queue.stream, a, b,
               p.c, p.alpha, p.beta, schedule);
}

}  // namespace

template <class In, class Out>
cudaError_t enqueue_gemm(const GemmProblem<In, Out>& problem, int variant, const Queue& queue) {
  return enqueue_variant<0>(problem, variant, queue);
}

template cudaError_t enqueue_gemm(const GemmProblem<half, half>&, int, const Queue&);
template cudaError_t enqueue_gemm(const GemmProblem<half, float>&, int, const Queue&);
template cudaError_t enqueue_gemm(const GemmProblem<bfloat16, bfloat16>&, int, const Queue&);
template cudaError_t enqueue_gemm(const GemmProblem<bfloat16, float>&, int, const Queue&);

}  // namespace kiln::cuda::sm90
