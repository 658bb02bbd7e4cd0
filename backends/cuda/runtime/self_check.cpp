#include "runtime/device.hpp"
#include "runtime/driver.hpp"
#include "runtime/trials.hpp"

namespace kiln::cuda {
namespace check {

// The trials see no retirements but KILN_RETIRE's, and so few multiprocessors that short inputs
// give a block several tiles and go round its rings.
Trials::Trials(const Device& device, SelfCheckReport& report)
    : device_{device.capability, std::min(device.multiprocessors, 4)}, report_(report) {}

void Trials::try_every_table() {
  ops::OnEveryTarget::for_each([&](auto op) {
    using Op = typename decltype(op)::type;
    known_answers<Op>(*this);
    require_tried(table<Op>());
  });
}

SelfCheckReport::Entry* Trials::find(std::string_view kernel) const {
  for (SelfCheckReport::Entry& entry : report_.kernels) {
    if (entry.kernel == kernel) return &entry;
  }
  return nullptr;
}

void Trials::try_kernel(std::string_view kernel, const std::vector<Answer>& answers,
                        const Launch& launch) {
  if (find(kernel) == nullptr) report_.kernels.push_back({kernel, {}});
  std::string& fault = find(kernel)->fault;
  if (!why_retired(device_, kernel).empty()) fault = "KILN_RETIRE names it";
  if (fault.empty()) fault = find_fault(kernel, answers, launch);
}

namespace {

// Ends the self-check.
struct Failure {
  Status status;
};

void require(cudaError_t error, std::string_view doing) {
  if (error == cudaSuccess) return;
  throw Failure{{Status::failed, error,
                 "kiln::self_check: " + std::string(doing) + ": " + cudaGetErrorString(error)}};
}

// A misspelt name would leave a kernel that hangs in service.
void require_known(const std::string& name) {
  bool is_known = false;
  ops::OnEveryTarget::for_each([&](auto op) {
    for (const auto& row : table<typename decltype(op)::type>())
      is_known |= names_row(name, row.name);
  });
  if (is_known) return;
  throw Failure{{Status::failed, cudaErrorInvalidValue,
                 "kiln::self_check: KILN_RETIRE has \"" + name +
                     "\", which is no kernel's name. One is like kiln::cuda::sm100::gemm"}};
}

class TrialsOnGpu final : public Trials {
 public:
  TrialsOnGpu(cudaStream_t stream, const Device& actual, std::string_view only,
              SelfCheckReport& report)
      : Trials(actual, report), stream_(stream), actual_(actual), only_(only) {
    cudaStreamCaptureStatus capture{};
    require(cudaStreamIsCapturing(stream, &capture), "examining the stream");
    if (capture != cudaStreamCaptureStatusNone)
      require(cudaErrorStreamCaptureUnsupported, "waiting for the stream");
    // An earlier fault of the application's must not be blamed on a kernel.
    require(cudaStreamSynchronize(stream), "waiting for earlier work");
  }

 private:
  std::shared_ptr<void> allocate(std::size_t bytes, const void* contents) override {
    std::shared_ptr<void> memory;
    require(borrow(stream_, nullptr, Workspace::Part::scratch, bytes, memory), "allocating");
    if (contents != nullptr) {
      require(cudaMemcpyAsync(memory.get(), contents, bytes, cudaMemcpyDefault, stream_),
              "uploading");
      require(cudaStreamSynchronize(stream_), "uploading");
    }
    return memory;
  }

  std::string find_fault(std::string_view kernel, const std::vector<Answer>& answers,
                         const Launch& launch) override {
    if (!only_.empty() && kernel != only_) return "it was not tried";
    if (!why_retired(actual_, kernel).empty()) return "it failed an earlier check";
    for (const Answer& answer : answers) {
      require(answer.start == nullptr ? cudaMemsetAsync(answer.memory, 0xFF, answer.bytes, stream_)
                                      : cudaMemcpyAsync(answer.memory, answer.start, answer.bytes,
                                                        cudaMemcpyDefault, stream_),
              "clearing");
    }
    const cudaError_t error = launch({stream_, nullptr, device()});
    if (error == cudaErrorMemoryAllocation) require(error, "allocating");
    require(cudaStreamSynchronize(stream_), kernel);
    if (error != cudaSuccess) {
      cudaGetLastError();  // It is in the report, and the application's next check must not find
                           // it.
      return std::string("it does not start: ") + cudaGetErrorString(error);
    }
    for (const Answer& answer : answers) {
      std::vector<std::byte> copy(answer.bytes);
      require(cudaMemcpyAsync(copy.data(), answer.memory, answer.bytes, cudaMemcpyDefault, stream_),
              "downloading");
      require(cudaStreamSynchronize(stream_), "downloading");
      if (const Index at = answer.first_wrong(copy.data()); at >= 0)
        return "element " + std::to_string(at) + " of a known answer is wrong";
    }
    return {};
  }

  cudaStream_t stream_;
  Device actual_;
  std::string_view only_;
};

Status try_on_gpu(cudaStream_t stream, std::string_view only, int& ordinal, Device& device,
                  SelfCheckReport& report) try {
  for (const std::string& name : names_to_retire()) require_known(name);
  const RelaxedCapture relaxed;
  require(cudaGetDevice(&ordinal), "finding the device");
  require(current_device(device), "reading the device's properties");
  TrialsOnGpu(stream, device, only, report).try_every_table();
  return {};
} catch (const Failure& failure) {
  return failure.status;
}

}  // namespace

Status try_alone(std::string_view kernel, cudaStream_t stream, SelfCheckReport& report) {
  int ordinal = 0;
  Device device;
  return try_on_gpu(stream, kernel, ordinal, device, report);
}

}  // namespace check

Status self_check(cudaStream_t stream, SelfCheckReport& report) {
  report = {};
  int ordinal = 0;
  Device device;
  Status status = check::try_on_gpu(stream, {}, ordinal, device, report);
  for (const auto& [kernel, fault] : report.kernels) {
    if (!fault.empty() && why_retired(device, kernel).empty()) retire(ordinal, kernel);
  }
  if (status.code != Status::failed) findings_on(ordinal).is_checked = true;
  return status;
}

}  // namespace kiln::cuda
