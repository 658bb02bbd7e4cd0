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

template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  return sum::start_sum<Config>(problem, queue);
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_sum(const SumProblem<In, Out>&, const Queue&);
KILN_FOR_EACH_SUMMAND(KILN_INSTANTIATE)

}  // namespace kiln::cuda::sm100
