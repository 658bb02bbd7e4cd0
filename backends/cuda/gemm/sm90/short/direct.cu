// A short product by cp.async and mma.sync, which reads any pitch and alignment directly.

#include <cuda_pipeline_primitives.h>

#include "gemm/sm90/short/direct_operand.cuh"
#include "gemm/sm90/short/epilogue.cuh"
#include "ptx/dependent_launch.cuh"
#include "ptx/mma.cuh"

namespace kiln::cuda::sm90 {
namespace {

constexpr int threads = direct_warps * warp_size;

template <int Number, class Element, bool MnMajorA, bool MnMajorB>
struct Config {
  using In = Element;
  static constexpr int rows = direct_configs[Number].rows;
  static constexpr int columns = direct_configs[Number].columns;
  static constexpr int depth = direct_configs[Number].depth;
  static constexpr int stages = direct_configs[Number].stages;

  using A = OperandTile<rows, depth, MnMajorA>;
  using B = OperandTile<columns, depth, MnMajorB>;
  using Tile = ShortTile<In, rows, columns, threads, direct_configs[Number].warps_down>;
  static constexpr int stage_bytes = A::bytes + B::bytes;
};

template <class C, class Tile = typename C::Tile>
__device__ __forceinline__ void add_step(typename Tile::Sums& sums, unsigned stage) {
  const int matrix = threadIdx.x % warp_size / 8;
  const int row = Tile::warp_row(threadIdx.x) + matrix % 2 * 8;
  const int column = Tile::warp_column(threadIdx.x);
#pragma unroll
  for (int k = 0; k < C::depth; k += 32) {
    std::uint32_t b[Tile::across][4];
#pragma unroll
    for (int j = 0; j < Tile::across; ++j)
      C::B::load(b[j], stage + C::A::bytes, column + 8 * j, k + 8 * matrix);
#pragma unroll
    for (int at = 0; at < 2 * Tile::down; ++at) {
      const int i = at % Tile::down;
      const int s = at / Tile::down;
      std::uint32_t a[4];
      C::A::load(a, stage, row + 16 * i, k + 16 * s + matrix / 2 * 8);
#pragma unroll
      for (int j = 0; j < Tile::across; ++j)
        ptx::mma_in<typename C::In>(Tile::fragment(sums, i, j), a, {b[j][2 * s], b[j][2 * s + 1]});
    }
  }
}

template <class C>
__global__ __launch_bounds__(threads,
                             2) void direct_kernel(Operand operand_a, Operand operand_b,
                                                   const __grid_constant__ ShortProduct product) {
  extern __shared__ __align__(128) std::uint8_t shared[];
  const unsigned address = ptx::shared_address(shared);
  typename C::A a(operand_a, product.out.rows, blockIdx.z * C::rows, product.first_k());
  typename C::B b(operand_b, product.out.columns, blockIdx.y * C::columns, product.first_k());
  ptx::grid_dependency_sync();

  const auto start_step = [&](int left, int stage) {
    if (left > 0) {
      a.start(left, address + stage);
      b.start(left, address + stage + C::A::bytes);
    }
    __pipeline_commit();
  };
  constexpr int last_stage = (C::stages - 1) * C::stage_bytes;
  int ahead = product.depth();
#pragma unroll 1
  for (int stage = 0; stage < last_stage; stage += C::stage_bytes, ahead -= C::depth)
    start_step(ahead, stage);
  typename C::Tile tile(product, shared);
  typename C::Tile::Sums sums = {};
  int stage = 0;
  int before = last_stage;
#pragma unroll 1
  for (; ahead > (1 - C::stages) * C::depth; ahead -= C::depth) {
    __pipeline_wait_prior(C::stages - 2);
    a.shift_into_place(shared + stage);
    b.shift_into_place(shared + stage + C::A::bytes);
    __syncthreads();
    start_step(ahead, before);
    add_step<C>(sums, address + stage);
    before = stage;
    stage = stage == last_stage ? 0 : stage + C::stage_bytes;
  }
  tile.store(sums);
}

struct Instance {
  void (*kernel)(Operand, Operand, ShortProduct);
  int stage_bytes;
};

template <class In, bool MnMajorA, bool MnMajorB, std::size_t... Numbers>
Instance entry_among(int config, std::index_sequence<Numbers...>) {
  const Instance entries[] = {{direct_kernel<Config<Numbers, In, MnMajorA, MnMajorB>>,
                               Config<Numbers, In, MnMajorA, MnMajorB>::stage_bytes}...};
  return entries[config];
}

template <class In>
bool is_mn_major(const Strided<const In, 2>& rows) {
  return contiguous_along(gemm_operand(rows), rows.extent[0], rows.extent[1]) == Major::mn;
}

template <class In>
Operand operand_of(const Strided<const In, 2>& rows) {
  return {&rows.data->bits, rows.stride[is_mn_major(rows) ? 1 : 0]};
}

}  // namespace

cudaError_t multiply_direct(Any<ops::Gemm> problem, const Tiling& tiling, const Queue& queue) {
  return visit_oriented(problem, tiling, [&](const auto& p) {
    using In = std::decay_t<decltype(*p.a.data)>;
    const Instance entry =
        with_majors(is_mn_major(p.a), is_mn_major(transposed(p.b)), [&](auto a, auto b) {
          return entry_among<In, decltype(a)::value, decltype(b)::value>(
              tiling.config, std::make_index_sequence<std::size(direct_configs)>{});
        });
    KILN_TRY(allow_shared(entry.kernel, most_shared_bytes));
    const DirectConfig& config = direct_configs[tiling.config];
    ShortProduct product(p, tiling);
    // A shallow product leaves room for more blocks.
    const int stages = std::min(config.stages, (product.split_depth - 1) / config.depth + 1);
    const Grid grid = product.lay_out(tiling, threads, stages * entry.stage_bytes);
    return start(entry.kernel, grid, queue.stream, operand_of(p.a), operand_of(transposed(p.b)),
                 product);
  });
}

}  // namespace kiln::cuda::sm90
