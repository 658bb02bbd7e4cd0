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

Plan plan_scan(Any<ops::Scan> problem, const Device& device) {
  return problem.visit([&](const auto& p) { return scan::plan_tiles<Config>(p, device); });
}

cudaError_t launch_scan(Any<ops::Scan> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) { return scan::start_scan<Config>(p, plan, queue); });
}

}  // namespace kiln::cuda::sm100
