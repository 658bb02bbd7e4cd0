// The scan for any device. The sizes were measured on an H100.

#include "scan/kernel.cuh"

namespace kiln::cuda {
namespace {

struct Config {
  static constexpr int pack_bytes = 16;
  static constexpr bool copies_short = true;
  static constexpr int short_tile_bytes = scan::large_tile_bytes / 2;
};

}  // namespace

template <class In, class Out>
cudaError_t enqueue_scan(const ScanProblem<In, Out>& problem, const Queue& queue) {
  return scan::start_scan<Config>(problem, queue);
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_scan(const ScanProblem<In, Out>&, const Queue&);
KILN_FOR_EACH_SUMMAND(KILN_INSTANTIATE)

}  // namespace kiln::cuda
