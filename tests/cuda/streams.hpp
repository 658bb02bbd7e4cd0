#pragma once

// What shows that calls keep to their stream.

#include <future>

#include "support/cuda_check.hpp"
#include "support/every_call.hpp"

namespace kiln::support {

// A capture fails if anything waits for the stream, so it also shows that the work never does.
class Graph {
 public:
  Graph(void* stream, const std::function<void()>& work)
      : stream_(static_cast<cudaStream_t>(stream)) {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    work();
    check_cuda(cudaStreamEndCapture(stream_, &graph));
    check_cuda(cudaGraphGetNodes(graph, nullptr, &nodes_));
    std::vector<cudaGraphNode_t> nodes(nodes_);
    if (nodes_ > 0) check_cuda(cudaGraphGetNodes(graph, nodes.data(), &nodes_));
    for (auto* const node : nodes) {
      cudaGraphNodeType type{};
      check_cuda(cudaGraphNodeGetType(node, &type));
      allocates_ = allocates_ || type == cudaGraphNodeTypeMemAlloc;
    }
    cudaGraphExec_t replay = nullptr;
    check_cuda(cudaGraphInstantiate(&replay, graph));
    replay_.reset(replay, cudaGraphExecDestroy);
    check_cuda(cudaGraphDestroy(graph));
  }

  void operator()() const { check_cuda(cudaGraphLaunch(replay_.get(), stream_)); }
  std::size_t nodes() const { return nodes_; }
  bool allocates() const { return allocates_; }

 private:
  cudaStream_t stream_;
  std::shared_ptr<CUgraphExec_st> replay_;
  std::size_t nodes_ = 0;
  bool allocates_ = false;
};

// Each is captured before it has ever run: without a workspace, with a cold one, and with a warm
// one.
inline void expect_replays_on_new_data(void* stream, const std::vector<SampleCall>& calls) {
  for (const SampleCall& call : calls) {
    SCOPED_TRACE(call.name);
    Workspace workspace;
    std::vector<Graph> graphs;
    graphs.emplace_back(stream, [&] { call.run(nullptr); });
    graphs.emplace_back(stream, [&] { call.run(&workspace); });
    const std::vector<double> expected[] = {call.answer(1, &workspace), call.answer(2, &workspace)};
    EXPECT_NE(expected[0], expected[1]);
    EXPECT_FALSE(graphs.emplace_back(stream, [&] { call.run(&workspace); }).allocates());
    for (const Graph& replay : graphs) {
      for (const int seed : {1, 2}) {
        call.fill(seed);
        replay();
        EXPECT_TRUE(same_bits(call.result(), expected[seed - 1])) << seed;
      }
    }
  }
}

// The calls finish while another stream is held up. They have run once before, because the driver
// may wait for the device as it loads a kernel.
inline void expect_no_wait_for_the_device(void* stream, const std::vector<SampleCall>& calls) {
  for (const SampleCall& call : calls) call.answer(1);
  struct Gate {
    std::promise<void> open;
    std::atomic<bool> gave_up{false};
  } gate;
  const auto hold = [](void* address) {
    auto& held = *static_cast<Gate*>(address);
    held.gave_up =
        held.open.get_future().wait_for(std::chrono::seconds(60)) != std::future_status::ready;
  };
  const auto other = make_stream();
  check_cuda(cudaLaunchHostFunc(other.get(), hold, &gate));
  for (const SampleCall& call : calls) {
    call.run(nullptr);
    check_cuda(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
    EXPECT_FALSE(gate.gave_up) << call.name;
  }
  gate.open.set_value();
  check_cuda(cudaStreamSynchronize(other.get()));
}

// The bytes that the device's stream-ordered pool has handed out and not got back.
inline std::uint64_t pool_bytes_in_use() {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  std::uint64_t bytes = 0;
  check_cuda(cudaDeviceSynchronize());
  check_cuda(cudaGetDevice(&device));
  check_cuda(cudaDeviceGetMemPool(&pool, device));
  check_cuda(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
  return bytes;
}

}  // namespace kiln::support
