// The scan on Blackwell. Packs of 32 bytes halve the shuffles for each byte, and let a warp load
// its whole run of a tile at once. Only global memory has such loads, so the caches hold the ring.

#include "scan/kernel.cuh"

namespace kiln::cuda::sm100 {
namespace {

struct Config {
  static constexpr int pack_bytes = 32;
  static constexpr bool copies = false;
  static constexpr int small_tile_bytes = scan::large_tile_bytes;
};

}  // namespace

template <class In, class Out>
cudaError_t enqueue_scan(const ScanProblem<In, Out>& problem, const Queue& queue) {
  return scan::start_scan<Config>(problem, queue);
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_scan(const ScanProblem<In, Out>&, const Queue&);
KILN_FOR_EACH_SUMMAND(KILN_INSTANTIATE)

}  // namespace kiln::cuda::sm100
