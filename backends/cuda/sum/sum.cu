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

template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  return sum::start_sum<Config>(problem, queue);
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_sum(const SumProblem<In, Out>&, const Queue&);
KILN_FOR_EACH_SUMMAND(KILN_INSTANTIATE)

}  // namespace kiln::cuda
