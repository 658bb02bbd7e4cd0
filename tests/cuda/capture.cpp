// A capture fails if anything waits for the stream, so this also shows that a call never does.

#include "cases/cholesky.hpp"
#include "support/cuda_check.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Capture, CholeskyFixture);

TEST_P(Capture, CholeskyReplaysOnNewData) {
  auto* const stream = static_cast<cudaStream_t>(target().cuda_stream());
  for (const Index n : {20, 70, 300}) {
    const Array<float, 3> a(target(), {2, n, n}, Layout::left);
    const Array<int, 1> info(target(), {2});
    const CholeskyProblem<float> problem{*a, *a, *info};
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    run(problem);
    check_cuda(cudaStreamEndCapture(stream, &graph));
    check_cuda(cudaGraphInstantiate(&replay, graph));
    for (const int seed : {1, 2}) {
      std::vector<float> input = make_matrix<float>(Family::dense, n, seed);
      const std::vector<float> other = scaled_identity<float>(n, seed == 1 ? -1 : 1);
      input.insert(input.end(), other.begin(), other.end());
      a.set(input);
      run(problem);
      const std::vector<float> expected = a.get();
      a.set(input);
      info.fill(-7);
      check_cuda(cudaGraphLaunch(replay, stream));
      EXPECT_TRUE(same_bits(a.get(), expected)) << n;
      EXPECT_EQ(info.get(), (std::vector{0, seed == 1 ? 1 : 0}));
    }
    check_cuda(cudaGraphExecDestroy(replay));
    check_cuda(cudaGraphDestroy(graph));
  }
}

}  // namespace
}  // namespace kiln::support
