// The sum on Blackwell. Its memory is over twice as fast as an H100's, so twice as many bytes are
// in flight and prefetched. The sizes have not been measured.

#include "sum/kernel.cuh"

namespace kiln::cuda::sm100 {
namespace {

struct Config {
  static constexpr int threads = 256;
  static constexpr int resident = 4;
  static constexpr int load_bytes = 32;
  static constexpr unsigned early_chunks = 128;
  static constexpr int patience = 1024;
};

}  // namespace

Plan plan_sum(Any<ops::Sum> problem, const Device& /*device*/) {
  return problem.visit([](const auto& p) {
    const auto address = reinterpret_cast<std::uintptr_t>(p.x.data);
    return sum::plan_chunks<Config>(p).only_if(p.x.stride[0] == 1 &&
                                               address % Config::load_bytes == 0);
  });
}

cudaError_t launch_sum(Any<ops::Sum> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) { return sum::start_sum<Config>(p, plan, queue); });
}

}  // namespace kiln::cuda::sm100
