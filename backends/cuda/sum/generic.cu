// The sum for any device. The sizes were measured on an H100.

#include "sum/kernel.cuh"

namespace kiln::cuda {
namespace {

struct Config {
  static constexpr int threads = 512;
  static constexpr int resident = 2;
  static constexpr int load_bytes = 16;
  static constexpr unsigned early_chunks = 64;
  static constexpr int patience = 1024;
};

}  // namespace

Plan plan_sum(Any<ops::Sum> problem, const Device& /*device*/) {
  return problem.visit([](const auto& p) { return sum::plan_chunks<Config>(p); });
}

cudaError_t launch_sum(Any<ops::Sum> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) { return sum::start_sum<Config>(p, plan, queue); });
}

}  // namespace kiln::cuda
