// A thread quantises one block of a few neighbouring rows. It divides no element: it works out the
// seven magnitudes at which the code steps up, exactly and in the input's own type, and compares.
// So the codes are those of the team policy.

#include <cuda_fp8.h>

#include "blocks/divisor.hpp"
#include "ptx/dependent_launch.cuh"
#include "ptx/matrix.cuh"
#include "ptx/permute.cuh"
#include "quantize/kernels.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda::quantize {
namespace {

constexpr int threads = 256;
constexpr int steps = 7;

using Word = std::uint32_t;

template <class In>
constexpr int rows_each = 8 / sizeof(In);

// A global scale, ready for the blocks of a row.
class RowScale {
 public:
  __device__ RowScale(const GlobalScale& global, int member, int row)
      : one_{global(member, row), {}, global.divides}, factor_(one_.apply(1, 0, 0)) {}

  // As the team policy's.
  __device__ unsigned block_scale(float largest) const {
    if (!isfinite(largest) || !one_.is_usable(0, 0)) return detail::e4m3_nan;
    const float ideal = detail::ieee::round_to_odd(one_.solve(largest, detail::largest_e2m1, 0, 0));
    return __nv_cvt_float_to_fp8(ideal, __NV_SATFINITE, __NV_E4M3);
  }

  // The largest floats that still get each code.
  __device__ void find_steps(unsigned block_scale, float (&last)[steps]) const {
    const double unit = factor_ * __half2float(__nv_cvt_fp8_to_halfraw(block_scale, __NV_E4M3));
#pragma unroll
    for (int code = 0; code < steps; ++code)
      last[code] = __double2float_rd(unit * detail::e2m1_step(code));
  }

 private:
  GlobalScale one_;
  double factor_;
};

// A block of 16-bit numbers, which are compared two at a time.
template <class In>
struct Block {
  using Pair = std::conditional_t<std::is_same_v<In, half>, __half2, __nv_bfloat162>;

  Word word[nvfp4_block / 2];

  static __device__ Pair as_pair(Word bits) { return reinterpret_cast<const Pair&>(bits); }

  // NaN if any is.
  __device__ float largest() const {
    Pair most = __habs2(as_pair(word[0]));
#pragma unroll
    for (int i = 1; i < nvfp4_block / 2; ++i) most = __hmax2_nan(most, __habs2(as_pair(word[i])));
    return __hmax_nan(most.x, most.y);
  }

  // The codes of one half of the block, by bisection.
  __device__ Word codes(int part, const float (&steps_at)[steps]) const {
    Word last[steps];
#pragma unroll
    for (int j = 0; j < steps; ++j) last[j] = ptx::truncate_pair<In>(steps_at[j], steps_at[j]);
    Word nibbles[2] = {};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      using ptx::select_bits;
      const Word pair = word[4 * part + i];
      const auto above = [&](Word bound) {
        return __hgt2_mask(__habs2(as_pair(pair)), as_pair(bound));
      };
      const Word four = above(last[3]);
      const Word two = above(select_bits(four, last[5], last[1]));
      const Word one = above(select_bits(two, select_bits(four, last[6], last[2]),
                                         select_bits(four, last[4], last[0])));
      const Word bits[] = {one, two, four, ptx::permute(pair, 0, 0xBB99)};
#pragma unroll
      for (int b = 0; b < 4; ++b) nibbles[i / 2] |= bits[b] & 0x100001U << (i % 2 * 8 + b);
    }
    return ptx::permute(nibbles[0], nibbles[1], 0x5410) |
           ptx::permute(nibbles[0], nibbles[1], 0x7632);
  }
};

template <>
struct Block<float> {
  Word word[nvfp4_block];

  __device__ float largest() const {
    Word most = 0;
#pragma unroll
    for (const Word bits : word) most = max(most, bits & 0x7FFFFFFF);
    return __uint_as_float(most);
  }

  __device__ Word codes(int part, const float (&last)[steps]) const {
    Word nibbles = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float size = fabsf(__uint_as_float(word[8 * part + i]));
      const bool four = size > last[3];
      const bool two = size > (four ? last[5] : last[1]);
      const bool one = size > (two ? four ? last[6] : last[2] : four ? last[4] : last[0]);
      nibbles =
          nibbles >> 4 | (word[8 * part + i] & 0x80000000) | Word{4U * four + 2U * two + one} << 28;
    }
    return nibbles;
  }
};

// The blocks of a row and the rows of a matrix include the padding of tiled scales.
template <class In>
__global__ __launch_bounds__(threads) void blocks_kernel(QuantizeProblem<In> p, Divisor blocks,
                                                         Divisor groups) {
  constexpr int rows = rows_each<In>;
  int block = blockIdx.x * threads + threadIdx.x;
  int group = blocks.divide(block);
  const int member = groups.divide(group);
  const int first = group * rows;
  ptx::grid_dependency_sync();
  if (member >= p.q.batch()) return;
  const int present = block < p.q.blocks() ? static_cast<int>(p.q.rows()) - first : 0;
  Block<In> x[rows];
  const In* from = &p.x(member, first, 0) + Index{block} * nvfp4_block;
#pragma unroll
  for (int i = 0; i < rows; ++i, from += p.x.stride[1]) {
    uint4 packs[sizeof(x[i]) / sizeof(uint4)] = {};
#pragma unroll
    for (int j = 0; j < sizeof(x[i]) / sizeof(uint4); ++j) {
      if (i < present) packs[j] = reinterpret_cast<const uint4*>(from)[j];
    }
    memcpy(&x[i], packs, sizeof(packs));
  }

  const GlobalScale& global = p.q.scaling.global;
  std::uint8_t* values = &p.q.values(member, first, 0) + Index{block} * nvfp4_block_bytes;
  std::uint8_t* scale = &p.q.scale_row(member, first)[block];
  const Index scale_step =
      p.q.is_tiled() ? detail::tiled_row_offset(1, 0) * p.q.scales.stride[2] : p.q.scales.stride[1];
  RowScale row_scale(global, member, present > 0 ? first : 0);
#pragma unroll
  for (int i = 0; i < rows; ++i, values += p.q.values.stride[1], scale += scale_step) {
    if (i >= present) {
      if (p.q.is_tiled()) *scale = 0;
      continue;
    }
    if (i > 0 && global.array.extent[1] > 1) row_scale = RowScale(global, member, first + i);
    const unsigned code = row_scale.block_scale(x[i].largest());
    float last[steps];
    row_scale.find_steps(code, last);
    const uint2 codes{x[i].codes(0, last), x[i].codes(1, last)};
    *reinterpret_cast<uint2*>(values) = code == 0 || code == detail::e4m3_nan ? uint2{} : codes;
    *scale = static_cast<std::uint8_t>(code);
  }
}

}  // namespace

cudaError_t launch_blocks(Any<ops::Quantize> problem, const Plan& /*plan*/, const Queue& queue) {
  return problem.visit([&](const auto& p) -> cudaError_t {
    using In = std::decay_t<decltype(*p.x.data)>;
    if constexpr (sizeof(In) <= sizeof(float)) {
      const auto groups = static_cast<int>(ceil_div(detail::padded_rows(p.q), rows_each<In>));
      const auto blocks = static_cast<int>(detail::padded_blocks(p.q));
      return start(blocks_kernel<In>,
                   {ceil_div(p.q.batch() * groups * blocks, threads), threads, 0, true},
                   queue.stream, p, Divisor(blocks), Divisor(groups));
    } else {
      return cudaErrorNotSupported;
    }
  });
}

}  // namespace kiln::cuda::quantize
