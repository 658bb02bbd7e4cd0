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

Plan plan_scan(Any<ops::Scan> problem, const Device& device) {
  return problem.visit([&](const auto& p) { return scan::plan_tiles<Config>(p, device); });
}

cudaError_t launch_scan(Any<ops::Scan> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) { return scan::start_scan<Config>(p, plan, queue); });
}

}  // namespace kiln::cuda
