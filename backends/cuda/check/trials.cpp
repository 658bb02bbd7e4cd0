#include "check/trials.hpp"

#include "runtime/device.hpp"
#include "runtime/driver.hpp"
#include "runtime/select.hpp"

namespace kiln::cuda {
namespace check {
namespace {

// So few that short inputs give a block several tiles, and go round its rings.
constexpr int posed_multiprocessors = 4;

void require(cudaError_t error, std::string_view doing) {
  if (error == cudaSuccess) return;
  throw Failure{{Status::failed, error,
                 "kiln::self_check: " + std::string(doing) + ": " + cudaGetErrorString(error)}};
}

}  // namespace

Trials::Trials(cudaStream_t stream, SelfCheckReport& report)
    : queue_{stream, nullptr, {}}, report_(report) {
  require(cudaGetDevice(&ordinal_), "finding the device");
  require(current_device(queue_.device), "reading the device's properties");
  queue_.device.multiprocessors = std::min(queue_.device.multiprocessors, posed_multiprocessors);
  cudaStreamCaptureStatus capture{};
  require(cudaStreamIsCapturing(stream, &capture), "examining the stream");
  if (capture != cudaStreamCaptureStatusNone)
    require(cudaErrorStreamCaptureUnsupported, "waiting for the stream");
  // An earlier fault of the application's must not be blamed on a kernel.
  require(cudaStreamSynchronize(stream), "waiting for earlier work");
}

void* Trials::allocate(std::size_t bytes, const void* contents) {
  std::shared_ptr<void>& memory = memory_.emplace_back();
  require(borrow(queue_.stream, nullptr, Workspace::Part::scratch, bytes, memory), "allocating");
  if (contents != nullptr) {
    require(cudaMemcpyAsync(memory.get(), contents, bytes, cudaMemcpyDefault, queue_.stream),
            "uploading");
    require(cudaStreamSynchronize(queue_.stream), "uploading");
  }
  return memory.get();
}

void Trials::try_kernel(KernelId kernel, const std::vector<Answer>& answers,
                        const std::function<cudaError_t()>& launch) {
  auto& entries = report_.kernels;
  auto entry = std::find_if(entries.begin(), entries.end(),
                            [&](const auto& each) { return each.kernel == name_of(kernel); });
  if (entry == entries.end()) {
    const bool retired = (retired_on(ordinal_) & bit_of(kernel)) != 0;
    entry = entries.insert(entry, {name_of(kernel), retired ? "it failed an earlier check" : ""});
  }
  if (entry->fault.empty()) entry->fault = find_fault(entry->kernel, answers, launch);
  if (!entry->fault.empty()) retired_on(ordinal_) |= bit_of(kernel);
}

std::string Trials::find_fault(std::string_view kernel, const std::vector<Answer>& answers,
                               const std::function<cudaError_t()>& launch) const {
  for (const Answer& answer : answers) {
    require(answer.start == nullptr
                ? cudaMemsetAsync(answer.memory, 0xFF, answer.bytes, queue_.stream)
                : cudaMemcpyAsync(answer.memory, answer.start, answer.bytes, cudaMemcpyDefault,
                                  queue_.stream),
            "clearing");
  }
  const cudaError_t error = launch();
  if (error == cudaErrorMemoryAllocation) require(error, "allocating");
  require(cudaStreamSynchronize(queue_.stream), kernel);
  if (error != cudaSuccess) {
    cudaGetLastError();  // It is in the report, and the application's next check must not find it.
    return std::string("it does not start: ") + cudaGetErrorString(error);
  }
  for (const Answer& answer : answers) {
    std::vector<std::byte> copy(answer.bytes);
    require(
        cudaMemcpyAsync(copy.data(), answer.memory, answer.bytes, cudaMemcpyDefault, queue_.stream),
        "downloading");
    require(cudaStreamSynchronize(queue_.stream), "downloading");
    if (const Index at = answer.first_wrong(copy.data()); at >= 0)
      return "element " + std::to_string(at) + " of a known answer is wrong";
  }
  return {};
}

}  // namespace check

Status self_check(cudaStream_t stream, SelfCheckReport& report) try {
  report = {};
  const RelaxedCapture relaxed;
  check::Trials trials(stream, report);
  check::try_sums_and_scans(trials);
  check::try_gemv(trials);
  check::try_gemm(trials);
  check::try_cholesky(trials);
  check::try_update(trials);
  return {};
} catch (const check::Failure& failure) {
  return failure.status;
}

}  // namespace kiln::cuda
