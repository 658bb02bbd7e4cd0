// A multistage mainloop, with a block for each tile. All the warps fill the ring by cp.async
// between their products, and each loads its next fragments while it multiplies the present ones.

#include <cuda_pipeline_primitives.h>

#include "gemm/mainloop/arguments.hpp"
#include "gemm/sm80/operand.cuh"
#include "gemm/tile_sums.cuh"
#include "ptx/mma.cuh"

namespace kiln::cuda::sm80 {
namespace {

using gemm::TileOutput;

struct Arguments {
  Operand a, b;
  int k;
  TileOutput out;
  Index split_stride;
  GemmSchedule schedule;
};

template <int Number, class Element, bool MnMajorA, bool MnMajorB>
struct Config {
  using In = Element;
  static constexpr int rows = gemm_configs[Number].rows;
  static constexpr int columns = gemm_configs[Number].columns;
  static constexpr int depth = gemm_configs[Number].depth;
  static constexpr int stages = gemm_configs[Number].stages;
  static constexpr int resident = gemm_configs[Number].resident;

  using A = OperandTile<rows, depth, MnMajorA>;
  using B = OperandTile<columns, depth, MnMajorB>;
  using Tile = gemm::TileSums<In, rows, columns, gemm_threads, gemm_configs[Number].warps_down>;
  static constexpr int stage_bytes = A::bytes + B::bytes;
  static constexpr int slices = depth / 16;
  static_assert(stages * stage_bytes >= std::max(Tile::lines_bytes, Tile::strip_bytes));
};

// A warp's operands for 16 values of k.
template <class C, class Tile = typename C::Tile>
struct Slice {
  std::uint32_t a[Tile::down][4], b[Tile::across / 2][4];

  __device__ __forceinline__ void load(unsigned stage, int slice) {
    const int matrix = threadIdx.x % warp_size / 8;
    const unsigned of_a =
        C::A::offset_of(Tile::warp_row(threadIdx.x) + matrix % 2 * 8, matrix / 2 * 8);
    const unsigned of_b =
        C::B::offset_of(Tile::warp_column(threadIdx.x) + matrix / 2 * 8, matrix % 2 * 8);
#pragma unroll
    for (int i = 0; i < Tile::down; ++i) C::A::load(a[i], stage, of_a, 16 * i, 16 * slice);
#pragma unroll
    for (int j = 0; j < Tile::across / 2; ++j)
      C::B::load(b[j], stage + C::A::bytes, of_b, 16 * j, 16 * slice);
  }

  // Back and forth, so that each product shares an operand with the one before.
  __device__ __forceinline__ void add_to(typename Tile::Sums& sums) const {
#pragma unroll
    for (int at = 0; at < Tile::down * Tile::across; ++at) {
      const int j = at / Tile::down;
      const int i = j % 2 == 0 ? at % Tile::down : Tile::down - 1 - at % Tile::down;
      ptx::mma_in<typename C::In>(Tile::fragment(sums, i, j), a[i],
                                  {b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]});
    }
  }
};

// Fills the stages in order. The last step of k goes first, so that the mainloop tests no edge.
template <class C>
class Loader {
 public:
  __device__ Loader(const Arguments& g, const GemmTask& task, unsigned ring)
      : g_(g),
        a_(g.a, g.out.rows, task.row * C::rows, task.first_step * gemm_step),
        b_(g.b, g.out.columns, task.column * C::columns, task.first_step * gemm_step),
        left_((task.steps - 1) * step_stages) {
#pragma unroll
    for (int stage = 0; stage < C::stages - 1; ++stage, ring += C::stage_bytes) {
      if (stage < step_stages) {
        const int ahead = (left_ + stage) * C::depth;
        const int depth = g.k - task.first_step * gemm_step - ahead;
        a_.start_last(g.a, ring, ahead, depth);
        b_.start_last(g.b, ring + C::A::bytes, ahead, depth);
        __pipeline_commit();
      } else {
        start_part(ring, 0, 1);
      }
    }
  }

  __device__ __forceinline__ void start_part(unsigned stage, int part, int parts) {
    constexpr int copies = C::A::copies + C::B::copies;
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      if (copy * parts / copies != part) continue;
      copy < C::A::copies ? a_.start(g_.a, copy, stage, left_ > 0)
                          : b_.start(g_.b, copy - C::A::copies, stage + C::A::bytes, left_ > 0);
    }
    if (part + 1 < parts) return;
    __pipeline_commit();
    a_.advance(g_.a);
    b_.advance(g_.b);
    --left_;
  }

  // Whether every stage has been multiplied.
  __device__ bool is_done() const { return left_ <= 1 - C::stages; }

 private:
  static constexpr int step_stages = gemm_step / C::depth;
  static_assert(step_stages < C::stages);

  const Arguments& g_;
  typename C::A a_;
  typename C::B b_;
  int left_;  // Stages to start.
};

template <class C>
__device__ __forceinline__ void multiply(const Arguments& g, const GemmTask& task, unsigned ring,
                                         typename C::Tile::Sums& sums) {
  const auto wait_for_stage = [] {
    __pipeline_wait_prior(C::stages - 2);
    __syncthreads();
  };
  Loader<C> loader(g, task, ring);
  const unsigned last = ring + (C::stages - 1) * C::stage_bytes;
  unsigned reading = ring;
  unsigned filling = last;
  Slice<C> slices[2];
  wait_for_stage();
  slices[0].load(reading, 0);
#pragma unroll 1
  do {
#pragma unroll
    for (int slice = 0; slice < C::slices; ++slice) {
      if (slice + 1 == C::slices) {
        wait_for_stage();
        filling = reading;
        reading = reading == last ? ring : reading + C::stage_bytes;
      }
      slices[(slice + 1) % 2].load(reading, (slice + 1) % C::slices);
      if (slice + 1 < C::slices) loader.start_part(filling, slice, C::slices - 1);
      slices[slice % 2].add_to(sums);
    }
  } while (!loader.is_done());
}

template <class C>
__global__ __launch_bounds__(gemm_threads,
                             C::resident) void gemm_kernel(const __grid_constant__ Arguments g) {
  extern __shared__ __align__(128) std::uint8_t shared[];
  typename C::Tile::Sums sums = {};
  multiply<C>(g, g.schedule.task(blockIdx.x, 0), ptx::shared_address(shared), sums);
  __syncthreads();
  const GemmTask task = g.schedule.task(static_cast<int>(afresh(blockIdx.x)), 0);
  const typename C::Tile tile(g.out, shared, task.row, task.column, task.split * g.split_stride);
  g.out.is_float || g.out.beta != 0 ? tile.store_in_strips(sums) : tile.store_in_lines(sums);
}

template <class In, bool MnMajorA, bool MnMajorB, std::size_t... Numbers>
auto kernel_among(int config, std::index_sequence<Numbers...>) {
  void (*const kernels[])(Arguments) = {gemm_kernel<
      Config<Numbers, In, MnMajorA, MnMajorB && gemm_configs[Numbers].columns % box_rows == 0>>...};
  return kernels[config];
}

}  // namespace

cudaError_t multiply_tiles(Any<ops::Gemm> problem, const Tiling& tiling, const Queue& queue) {
  return gemm::visit_oriented(problem, tiling, [&](const auto& p) {
    using In = std::decay_t<decltype(*p.a.data)>;
    const auto [major_a, a] = gemm::pitched(p.a);
    const auto [major_b, b] = gemm::pitched(transposed(p.b));
    const auto kernel =
        gemm::with_majors(major_a == Major::mn, major_b == Major::mn, [&](auto mn_a, auto mn_b) {
          return kernel_among<In, decltype(mn_a)::value, decltype(mn_b)::value>(
              tiling.config, std::make_index_sequence<std::size(gemm_configs)>{});
        });
    const auto shared_bytes = static_cast<std::size_t>(gemm_configs[tiling.config].shared_bytes());
    KILN_TRY(allow_shared(kernel, shared_bytes));
    const Arguments g{{&p.a.data->bits, a.pitch_bytes / 2},
                      {&p.b.data->bits, b.pitch_bytes / 2},
                      static_cast<int>(p.a.extent[1]),
                      TileOutput(p),
                      p.c.size(),
                      {p.c.extent[0], p.c.extent[1], p.a.extent[1], tiling}};
    return start(kernel, {g.schedule.jobs(), gemm_threads, shared_bytes}, queue.stream, g);
  });
}

}  // namespace kiln::cuda::sm80
