// The scan on Blackwell. Packs of 32 bytes halve the shuffles for each byte. With a short x a block
// has one tile, which it loads directly. A long x is copied: on an H100, reading it twice through
// L2 takes over a third longer.

#include "scan/kernel.cuh"

namespace kiln::cuda::sm100 {
namespace {

struct Config {
  static constexpr int pack_bytes = 32;
  static constexpr bool copies_short = false;
  static constexpr int short_tile_bytes = scan::large_tile_bytes;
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
