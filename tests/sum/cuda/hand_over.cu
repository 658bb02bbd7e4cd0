// The sum's kernel with a block 0 that gives up at its first look, as it does in the end where it
// keeps the others from starting.

#include <gtest/gtest.h>

#include "sum/kernel.cuh"
#include "support/cuda_check.hpp"
#include "support/summands.hpp"

namespace kiln::support {
namespace {

// Its chunks are so small that the longest known sum has several groups.
struct Impatient {
  static constexpr int threads = 32;
  static constexpr int resident = 2;
  static constexpr int load_bytes = 16;
  static constexpr unsigned early_chunks = 1;
  static constexpr int patience = 1;
};

TEST(SumHandOver, TheLastTicketCollectsTheSameBits) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
    GTEST_SKIP() << "there is no GPU";
  const auto stream = make_stream();
  Workspace workspace;
  for (int round = 0; round < 20; ++round) {
    for (const KnownSum& known : known_sums) {
      const std::vector<float> terms = exact_terms<float>(known.n + 1);
      const auto memory = allocate_on_gpu(terms.size() * sizeof(float));
      auto* const x = static_cast<float*>(memory.get());
      check_cuda(cudaMemcpyAsync(x, terms.data(), terms.size() * sizeof(float), cudaMemcpyDefault,
                                 stream.get()));
      const SumProblem<float, float> problem{row_major(x, known.n), x + known.n};
      const cuda::Plan plan = cuda::sum::plan_chunks<Impatient>(problem);
      check_cuda(cuda::sum::start_sum<Impatient>(problem, plan, {stream.get(), &workspace, {}}));
      float found = 0;
      check_cuda(
          cudaMemcpyAsync(&found, x + known.n, sizeof(found), cudaMemcpyDefault, stream.get()));
      check_cuda(cudaStreamSynchronize(stream.get()));
      EXPECT_EQ(found, known.of_floats) << known.n;
    }
  }
}

}  // namespace
}  // namespace kiln::support
