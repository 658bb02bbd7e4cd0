// Finds global scales in place: they are cleared, raised to what each chunk of a row needs, and set
// to 1 where nothing raised them. The order of the chunks does not matter to a maximum.

#include "blocks/divisor.hpp"
#include "ptx/dependent_launch.cuh"
#include "quantize/kernels.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda::quantize {
namespace {

constexpr int threads = 256;

__global__ __launch_bounds__(threads) void settle_kernel(Strided<float, 2> scale, bool clears) {
  const Index at = Index{blockIdx.x} * threads + threadIdx.x;
  ptx::grid_dependency_sync();
  if (at >= scale.size()) return;
  float& value = scale(at / scale.extent[1], at % scale.extent[1]);
  if (clears || value == 0) value = clears ? 0.0F : 1.0F;
}

// The largest finite magnitude among a warp's words. With 1 added to its exponent, an infinity or a
// NaN becomes a negative integer.
template <class In, int Count>
__device__ float largest_finite(const Pack<unsigned, 4> (&packs)[Count]) {
  constexpr bool in_pairs = sizeof(In) == 2;
  constexpr unsigned one = !in_pairs ? 0x800000 : std::is_same_v<In, half> ? 0x4000400 : 0x800080;
  unsigned most = one;
#pragma unroll
  for (int i = 0; i < 4 * Count; ++i) {
    const unsigned raised = (packs[i / 4].at[i % 4] & (in_pairs ? 0x7FFF7FFF : 0x7FFFFFFF)) + one;
    most =
        in_pairs ? __vmaxs2(most, raised) : max(static_cast<int>(most), static_cast<int>(raised));
  }
  most -= one;
  most = __reduce_max_sync(all_lanes, in_pairs ? max(most >> 16, most & 0xFFFF) : most);
  using Bits = std::conditional_t<in_pairs, std::uint16_t, unsigned>;
  return convert<float>(detail::bit_cast<In>(static_cast<Bits>(most)));
}

template <class In>
__global__ __launch_bounds__(threads) void raise_kernel(GlobalScaleProblem<In> p, Divisor chunks,
                                                        Divisor rows) {
  constexpr int loads = searched_bytes / warp_size / sizeof(uint4);
  int chunk = blockIdx.x * (threads / warp_size) + threadIdx.x / warp_size;
  int row = chunks.divide(chunk);
  const int member = rows.divide(row);
  ptx::grid_dependency_sync();
  if (member >= p.x.extent[0]) return;
  const auto* const words = reinterpret_cast<const unsigned*>(&p.x(member, row, 0));
  const Index length = p.x.extent[2] * sizeof(In) / sizeof(unsigned);
  Pack<unsigned, 4> packs[loads] = {};
#pragma unroll
  for (int i = 0; i < loads; ++i) {
    const Index at = 4 * ((Index{chunk} * loads + i) * warp_size + threadIdx.x % warp_size);
    if (at < length) packs[i] = load_pack<4>(words + at);
  }
  const float largest = largest_finite<In>(packs);
  if (threadIdx.x % warp_size != 0 || largest == 0) return;
  // Positive floats are ordered as their bits. Looking first spares a shared scale most atomics.
  auto* const scale = reinterpret_cast<int*>(&p.scale_of(member, row));
  const int needed = __float_as_int(detail::global_scale_for(largest));
  if (needed > *static_cast<volatile int*>(scale)) atomicMax(scale, needed);
}

}  // namespace

cudaError_t launch_search(Any<ops::FindGlobalScale> problem, const Plan& /*plan*/,
                          const Queue& queue) {
  return problem.visit([&](const auto& p) -> cudaError_t {
    using In = std::decay_t<decltype(*p.x.data)>;
    if constexpr (sizeof(In) <= sizeof(float)) {
      const auto settle = [&](bool clears) {
        return start(settle_kernel, {ceil_div(p.scale.size(), threads), threads, 0, true},
                     queue.stream, p.scale, clears);
      };
      const auto [batch, rows, k] = p.x.extent;
      const Index chunks = ceil_div(k * Index{sizeof(In)}, searched_bytes);
      KILN_TRY(settle(true));
      KILN_TRY(start(raise_kernel<In>,
                     {ceil_div(batch * rows * chunks, threads / warp_size), threads, 0, true},
                     queue.stream, p, Divisor(static_cast<int>(chunks)),
                     Divisor(static_cast<int>(rows))));
      return settle(false);
    } else {
      return cudaErrorNotSupported;
    }
  });
}

}  // namespace kiln::cuda::quantize
