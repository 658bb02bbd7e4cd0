// Doubled e2m1 values are small integers, so a byte permutation decodes four at once and dp4a sums
// a block exactly. A warp decodes its piece of x once for several rows, and long rows are shared
// among the warps of a block.

#include <cuda_fp8.h>

#include <kiln/cuda/gemv.hpp>

#include "ptx/load.cuh"
#include "ptx/permute.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int warps = 4;
constexpr int rows = 4;  // Per warp.

// The doubled magnitudes of four codes, a byte each. Codes of the other sign give 0, because their
// top bit selects the sign of a table entry.
struct Magnitudes {
  std::uint32_t positive, negative;
};

__device__ Magnitudes decode(std::uint32_t word, int half_word) {
  constexpr std::uint32_t low = 0x03020100, high = 0x0C080604;
  return {ptx::permute(low, high, word >> (16 * half_word)),
          ptx::permute(low, high, (word ^ 0x88888888) >> (16 * half_word))};
}

template <int Blocks>
struct Piece {
  std::uint32_t word[2 * Blocks];
  std::uint16_t scale_codes;

  __device__ void load_scales(const std::uint8_t* address) {
    scale_codes =
        Blocks == 2 ? __ldg(reinterpret_cast<const std::uint16_t*>(address)) : __ldg(address);
  }

  __device__ float scale(int block) const {
    const float2 pair = __half22float2(__nv_cvt_fp8x2_to_halfraw2(scale_codes, __NV_E4M3));
    return block == 0 ? pair.x : pair.y;
  }
};

// sum[row] += 4 · (one block of a[row]) · (that block of x)
template <int Blocks>
__device__ void add_block(float (&sum)[rows], const Piece<Blocks> (&a)[rows],
                          const Piece<Blocks>& x, int block) {
  // An integer added to the bits of 1.5·2²³ is that float plus the integer, with no conversion.
  constexpr float bias = 0x1.8p23F;
  int dot[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row) dot[row] = __float_as_int(bias);
#pragma unroll
  for (int quad = 0; quad < 4; ++quad) {
    const int word = 2 * block + quad / 2;
    const Magnitudes mx = decode(x.word[word], quad % 2);
    // Bytewise differences; the top bit set beforehand stops borrows between bytes.
    constexpr std::uint32_t tops = 0x80808080;
    const auto plus = static_cast<int>((mx.positive + tops - mx.negative) ^ tops);
    const auto minus = static_cast<int>((mx.negative + tops - mx.positive) ^ tops);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      const Magnitudes ma = decode(a[row].word[word], quad % 2);
      dot[row] = __dp4a(static_cast<int>(ma.positive), plus, dot[row]);
      dot[row] = __dp4a(static_cast<int>(ma.negative), minus, dot[row]);
    }
  }
#pragma unroll
  for (int row = 0; row < rows; ++row) {
    sum[row] += (__int_as_float(dot[row]) - bias) * (a[row].scale(block) * x.scale(block));
  }
}

// `sharing` warps work on the same rows; `groups` thread blocks cover one matrix.
template <int Blocks, class Out>
__global__ __launch_bounds__(warps* warp_size) void gemv_kernel(GemvProblem<Out> p, int sharing,
                                                                unsigned groups) {
  __shared__ float warp_sums[warps][rows];
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const Index m = p.y.extent[1];
  const Index batch = blockIdx.x / groups;
  const Index first_row = (Index{blockIdx.x % groups} * (warps / sharing) + warp / sharing) * rows;

  // Rows past the end repeat the last one and are not stored.
  const std::uint8_t* values[rows];
  const std::uint8_t* scales[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row) {
    const Index i = detail::smaller(first_row + row, m - 1);
    values[row] = &p.a_values(batch, i, 0);
    scales[row] = &p.a_scales(batch, i, 0);
  }

  float sum[rows] = {};
  const int blocks = static_cast<int>(p.x_scales.extent[1]);
  const int step = sharing * warp_size * Blocks;
  for (int block = (warp % sharing * warp_size + lane) * Blocks; block < blocks; block += step) {
    Piece<Blocks> a[rows];
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      ptx::load_streaming(a[row].word, values[row] + block * nvfp4_block_bytes);
      a[row].load_scales(scales[row] + block);
    }
    Piece<Blocks> x;
    const auto pack = load_pack<2 * Blocks>(
        reinterpret_cast<const std::uint32_t*>(&p.x_values(batch, 0) + block * nvfp4_block_bytes));
    memcpy(x.word, pack.at, sizeof(x.word));
    x.load_scales(&p.x_scales(batch, 0) + block);
#pragma unroll
    for (int i = 0; i < Blocks; ++i) add_block(sum, a, x, i);
  }

#pragma unroll
  for (int row = 0; row < rows; ++row) {
    const float total = warp_sum(sum[row]);
    if (lane == 0) warp_sums[warp][row] = total;
  }
  __syncthreads();
  if (warp % sharing == 0 && lane < rows && first_row + lane < m) {
    float total = 0;
    for (int i = 0; i < sharing; ++i) total += warp_sums[warp + i][lane];
    p.y(batch, first_row + lane) = convert<Out>(0.25F * total);
  }
}

// Shares rows until there are warps enough to hide the memory's latency, or each has only two
// steps.
int warps_per_row(Index row_count, Index steps, const Device& device) {
  const Index enough_warps = Index{48} * device.multiprocessors;
  int sharing = 1;
  while (sharing < warps && row_count / rows * sharing < enough_warps && steps >= 4 * sharing)
    sharing *= 2;
  return sharing;
}

}  // namespace

template <class Out>
cudaError_t enqueue(const GemvProblem<Out>& problem, const Choice& choice, const Queue& queue) {
  const int blocks_per_load = choice.variant;
  const Index steps = ceil_div(problem.x_scales.extent[1], warp_size * blocks_per_load);
  const int sharing = warps_per_row(problem.y.size(), steps, queue.device);
  const Index groups = ceil_div(problem.y.extent[1], warps / sharing * rows);
  return start(blocks_per_load == 2 ? gemv_kernel<2, Out> : gemv_kernel<1, Out>,
               {problem.y.extent[0] * groups, warps * warp_size}, queue.stream, problem, sharing,
               static_cast<unsigned>(groups));
}

template cudaError_t enqueue(const GemvProblem<half>&, const Choice&, const Queue&);
template cudaError_t enqueue(const GemvProblem<bfloat16>&, const Choice&, const Queue&);
template cudaError_t enqueue(const GemvProblem<float>&, const Choice&, const Queue&);

}  // namespace kiln::cuda
