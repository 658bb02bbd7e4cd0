// A short product by TMA and wgmma. One warp makes the barriers and starts loading at once, and
// each warpgroup multiplies 64 rows of the tile.

#include "gemm/mainloop/producer.cuh"
#include "gemm/sm90/short/epilogue.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {
namespace {

// What this kernel needs of `GemmArguments`.
struct Arguments {
  SourceMaps maps[2];
  const char* memory[2];
  unsigned bytes_to_prefetch[2];
  Pipeline pipeline;
  ShortProduct product;
};

template <int Number, class Element, bool MnMajorA, bool MnMajorB>
struct Config {
  using In = Element;
  static constexpr int rows = short_configs[Number].rows;
  static constexpr int columns = short_configs[Number].columns;
  static constexpr bool mn_major_a = MnMajorA;
  static constexpr bool mn_major_b = MnMajorB && columns % box_rows == 0;
  static constexpr int consumers = rows / fragment_rows * group_size;
  static constexpr int threads = consumers + group_size;
  using Tile = ShortTile<In, rows, columns, consumers, consumers / warp_size>;
};

// The named barrier at which the loading warps learn that the ring's barriers are made.
constexpr int ring_made = 2;

template <class C, int Side>
__device__ void produce(const Arguments& g, std::uint32_t shared) {
  constexpr int tile_rows = Side == 0 ? C::rows : C::columns;
  constexpr bool mn_major = Side == 0 ? C::mn_major_a : C::mn_major_b;
  const int first = (Side == 0 ? blockIdx.z : blockIdx.y) * tile_rows;
  const int left = (Side == 0 ? g.product.out.rows : g.product.out.columns) - first;
  const CUtensorMap* const map = left < tile_rows ? &g.maps[Side].edge : &g.maps[Side].whole;
  if (ptx::elect()) ptx::prefetch_map(*map);
  const int rows = min(left, tile_rows);
  const int bytes = mn_major ? (rows + box_rows - 1) / box_rows * box_bytes : rows * line_bytes;
  const int end = g.product.first_k() + g.product.depth();
  const int refills_from = g.product.first_k() + g.pipeline.stages * gemm_step;
  Ring ring(shared, g.pipeline, Side * C::rows * line_bytes);
  ptx::grid_dependency_sync();
  ptx::sync_unaligned(ring_made, C::consumers + 2 * warp_size);
  if (gridDim.x > 1) ptx::arrive_at_cluster();
  if (!ptx::elect()) return;
#pragma unroll 1
  for (int k = g.product.first_k(); k < end; k += gemm_step, ring.advance()) {
    if (k >= refills_from) ring.wait_until_empty();
    ptx::Barrier& full = ring.barriers().full;
#pragma unroll
    for (int row = 0; row < (mn_major ? tile_rows : 1); row += box_rows) {
      if (row == 0 || row < left) {
        full.load_box<false, false>(
            ring.address() + row * line_bytes,
            mn_major ? ptx::Box{map, first + row, k} : ptx::Box{map, k, first}, 0);
      }
    }
    full.arrive_expecting(bytes);
  }
}

// A small operand's way from DRAM then overlaps that of its map.
__device__ void prefetch_operand(const Arguments& g, int side) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned all = gridDim.x * gridDim.y * gridDim.z * warp_size * line_bytes;
#pragma unroll 1
  for (unsigned offset = (block * warp_size + threadIdx.x % warp_size) * line_bytes;
       offset < g.bytes_to_prefetch[side]; offset += all)
    ptx::prefetch_line(g.memory[side] + offset);
}

// One step's products stay in flight while the next step's are issued. Only a stage that will be
// refilled is released.
template <class C>
__device__ __forceinline__ void multiply(const Arguments& g, std::uint32_t shared, int group,
                                         float (&sums)[C::columns / 2]) {
  constexpr int a_pitch = C::mn_major_a ? line_bytes : sizeof(typename C::In);
  constexpr int b_pitch = C::mn_major_b ? line_bytes : sizeof(typename C::In);
  int left = g.product.depth();
  const int refilled_above =
      threadIdx.x % warp_size == 0 ? (g.pipeline.stages - 1) * gemm_step : INT_MAX;
  Ring ring(shared, g.pipeline, group * box_bytes);
  Ring previous = ring;
  int releases_above = INT_MAX;
#pragma unroll 1
  do {
    const std::uint64_t a = ptx::wgmma_descriptor(ring.address());
    const std::uint64_t b = ptx::wgmma_advance(a, C::rows * line_bytes - group * box_bytes);
    ring.wait_until_full();
    ptx::wgmma_fence();
#pragma unroll
    for (int k = 0; k < gemm_step; k += 16) {
      ptx::wgmma<typename C::In, C::mn_major_a, C::mn_major_b>(
          sums, ptx::wgmma_advance(a, k * a_pitch), ptx::wgmma_advance(b, k * b_pitch), true);
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
    if (left > releases_above) previous.barriers().empty.arrive();
    releases_above = refilled_above;
    previous = ring;
    ring.advance();
  } while ((left -= gemm_step) > 0);
  ptx::wgmma_wait<0>();
  ptx::wgmma_settle(sums);
}

// Making a barrier takes a warp some 50 cycles, so they share that work.
template <class C>
__device__ void make_ring(const Arguments& g, StageBarriers* barriers, int warp) {
  constexpr int warps = C::consumers / warp_size;
  if (ptx::elect()) {
#pragma unroll 1
    for (int stage = warp; stage < g.pipeline.stages; stage += warps) {
      barriers[stage].full.init(2);
      if ((stage + g.pipeline.stages) * gemm_step < g.product.split_depth)
        barriers[stage].empty.init(warps);
    }
    ptx::publish_barriers_to_cluster();
  }
  __syncwarp();
  ptx::sync_unaligned(ring_made, C::consumers + 2 * warp_size);
}

template <class C>
__global__ __launch_bounds__(C::threads) void short_kernel(const __grid_constant__ Arguments g) {
  extern __shared__ __align__(1024) std::uint8_t shared[];
  // The shuffles tell the compiler that these are the same in all lanes, and not to recompute them.
  const std::uint32_t address = __shfl_sync(all_lanes, ptx::shared_address(shared), 0);
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  if (const int role = warp - C::consumers / warp_size; role >= 0) {
    if (role >= 2) {
      if (gridDim.x > 1) ptx::arrive_at_cluster();
      prefetch_operand(g, role - 2);
    } else {
      role == 0 ? produce<C, 0>(g, address) : produce<C, 1>(g, address);
    }
    __syncwarp();
    if (gridDim.x > 1) ptx::wait_for_cluster();
    return;
  }
  make_ring<C>(g, reinterpret_cast<StageBarriers*>(shared), warp);
  typename C::Tile tile(g.product, shared + barrier_bytes);
  typename C::Tile::Sums sums;
  ptx::wgmma_declare(sums);
  ptx::grid_dependency_sync();
  if (g.product.depth() > 0) multiply<C>(g, address, C::rows == fragment_rows ? 0 : warp / 4, sums);
  tile.store(sums);
}

template <class In, bool MnMajorA, bool MnMajorB, std::size_t... Numbers>
auto kernel_among(int config, std::index_sequence<Numbers...>) {
  void (*const kernels[])(Arguments) = {
      short_kernel<Config<Numbers, In, MnMajorA,
                          MnMajorB && short_configs[Numbers].columns % box_rows == 0>>...};
  return kernels[config];
}

}  // namespace

cudaError_t multiply_short(Any<ops::Gemm> problem, const Tiling& tiling, const Queue& queue) {
  return visit_oriented(problem, tiling, [&](const auto& p) {
    using In = std::decay_t<decltype(*p.a.data)>;
    const auto kernel =
        with_majors(pitched(p.a).first == Major::mn, pitched(transposed(p.b)).first == Major::mn,
                    [&](auto a, auto b) {
                      return kernel_among<In, decltype(a)::value, decltype(b)::value>(
                          tiling.config, std::make_index_sequence<std::size(short_configs)>{});
                    });
    KILN_TRY(allow_shared(kernel, most_shared_bytes));
    Arguments g{{}, {}, {}, {}, {p, tiling}};
    for (const int side : {0, 1}) {
      Source source{};
      KILN_TRY(
          describe_source(source, g.maps[side],
                          (side == 0 ? p.a : transposed(p.b)).template as<const std::uint16_t>(),
                          side == 0 ? tiling.rows() : tiling.columns(), queue.device.capability));
      g.memory[side] = source.memory;
      g.bytes_to_prefetch[side] = source.bytes_to_prefetch;
    }
    g.pipeline.stage_bytes = (tiling.rows() + tiling.columns()) * line_bytes;
    g.pipeline.stages = std::min(g.product.split_depth / gemm_step, short_stages(tiling));
    Grid grid = g.product.lay_out(tiling, (tiling.rows() / fragment_rows + 1) * group_size,
                                  g.pipeline.stages * g.pipeline.stage_bytes);
    grid.shared_bytes += barrier_bytes;
    return start(kernel, grid, queue.stream, g);
  });
}

}  // namespace kiln::cuda::sm90
