#include "cholesky/fixture.hpp"
#include "cuda/streams.hpp"

namespace kiln::support {
namespace {

class CaptureFixture : public CholeskyFixture {
 protected:
  Graph capture(const AnyProblem& problem, Workspace* workspace = nullptr) const {
    return {target().cuda_stream(), [&] { run(problem, workspace); }};
  }
};

KILN_SUITE(Capture, CaptureFixture);

TEST_P(Capture, EveryCallOnItsFirstUse) {
  expect_replays_on_new_data(target().cuda_stream(), every_call(target()));
}

TEST_P(Capture, NoCallWaitsForTheDeviceOrKeepsItsMemory) {
  const std::uint64_t before = pool_bytes_in_use();
  expect_no_wait_for_the_device(target().cuda_stream(), every_call(target()));
  EXPECT_EQ(pool_bytes_in_use(), before);
}

TEST_P(Capture, CholeskyReplaysOnNewData) {
  for (const Index n : {20, 70, 300}) {
    const Array<float, 3> a(target(), {2, n, n}, Layout::left);
    const Array<int, 1> info(target(), {2});
    const CholeskyProblem<float> problem{*a, *a, *info};
    const auto replay = capture(problem);
    for (const int seed : {1, 2}) {
      std::vector<float> input = make_matrix<float>(Family::dense, n, seed);
      const std::vector<float> other = scaled_identity<float>(n, seed == 1 ? -1 : 1);
      input.insert(input.end(), other.begin(), other.end());
      a.set(input);
      run(problem);
      const std::vector<float> expected = a.get();
      a.set(input);
      info.fill(-7);
      replay();
      EXPECT_TRUE(same_bits(a.get(), expected)) << n;
      EXPECT_EQ(info.get(), (std::vector{0, seed == 1 ? 1 : 0}));
    }
  }
}

TEST_P(Capture, SumAndScanReplayAndAreOneLaunchWithAWarmWorkspace) {
  constexpr Index n = 100000;
  const Array<int, 1> x(target(), {n});
  const Array<int, 1> total(target(), {1});
  const SumProblem<int, int> sum{*x.fill(0), total.data()};
  const ScanProblem<int, int> scan{ScanKind::inclusive, *x, *x};
  Workspace workspace;
  run(sum, &workspace);
  run(scan, &workspace);
  for (Workspace* used : {&workspace, static_cast<Workspace*>(nullptr)}) {
    const auto replay_sum = capture(sum, used);
    EXPECT_EQ(replay_sum.nodes() == 1, used != nullptr);
    const auto replay_scan = capture(scan, used);
    EXPECT_EQ(replay_scan.nodes() == 1, used != nullptr);
    for (const int value : {1, 2, 3}) {
      x.fill(value);
      replay_sum();
      replay_scan();
      EXPECT_EQ(total.get()[0], value * n);
      EXPECT_EQ(x.get().back(), value * n);
    }
  }
}

TEST_P(Capture, AnotherThreadsScratchLeavesItWhole) {
  const auto other = target().another();
  const Array<int, 1> x(*other, {100000});
  const Array<int, 1> total(*other, {1});
  const SumProblem<int, int> sum{*x.fill(1), total.data()};
  const auto allocate_and_free = [&] {
    Workspace workspace;
    other->reserve(workspace, 1 << 10);
    other->reserve(workspace, 1 << 24);
    other->run(sum, &workspace);
    other->run(sum, nullptr);
  };
  EXPECT_NO_THROW(Graph(target().cuda_stream(),
                        [&] { std::async(std::launch::async, allocate_and_free).get(); }));
  EXPECT_EQ(total.get()[0], 100000);
}

TEST_P(Capture, TheSelfCheckRefusesAndLeavesTheCaptureWhole) {
  auto* const stream = static_cast<cudaStream_t>(target().cuda_stream());
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_THROW(target().self_check(), std::runtime_error);
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamEndCapture(stream, &graph));
  check_cuda(cudaGraphDestroy(graph));
}

TEST_P(Capture, GemmThatPacksAndSplitsReplaysOnNewData) {
  constexpr Index k = 9001;
  const Array<half, 2> a(target(), {3, k});
  const Array<float, 2> c(target(), {3, 3});
  const GemmProblem<half, float> problem{*a, transposed(*a), *c};
  EXPECT_NE(target().kernel(problem).name.find("_split_packed"), std::string_view::npos);
  const auto replay = capture(problem);
  for (const double value : {1, 2}) {
    a.fill(value);
    replay();
    EXPECT_EQ(c.values(), std::vector<double>(9, value * value * k));
  }
}

}  // namespace
}  // namespace kiln::support
