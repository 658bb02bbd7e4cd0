#pragma once

// What the module needs of CUDA. The interpreter's lock guards the workspaces.

#include <cuda_runtime.h>
#include <kiln.h>

#include <list>
#include <memory>
#include <stdexcept>
#include <string>

namespace kiln::python {

inline void require(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

inline cudaStream_t as_stream(std::uintptr_t handle) {
  return reinterpret_cast<cudaStream_t>(handle);  // NOLINT(performance-no-int-to-ptr)
}

// Makes a device current for a scope.
class OnDevice {
 public:
  explicit OnDevice(int wanted) : wanted_(wanted) {
    require(cudaGetDevice(&previous_));
    if (previous_ != wanted_) require(cudaSetDevice(wanted_));
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    if (previous_ != wanted_) cudaSetDevice(previous_);
  }

 private:
  int wanted_;
  int previous_ = 0;
};

// The workspaces of the streams that were used last.
class Workspaces {
 public:
  // None during a capture, so that a graph has memory of its own.
  kiln_workspace* of(cudaStream_t stream) {
    cudaStreamCaptureStatus capture{};
    require(cudaStreamIsCapturing(stream, &capture));
    if (capture != cudaStreamCaptureStatusNone) return nullptr;
    unsigned long long id = 0;  // A handle may come back as another stream's.
    require(cudaStreamGetId(stream, &id));
    auto found = entries_.begin();
    while (found != entries_.end() && found->stream != id) ++found;
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      if (entries_.size() == most) entries_.pop_back();
      entries_.push_front({id, {kiln_workspace_create(), kiln_workspace_destroy}});
    }
    return entries_.front().workspace.get();
  }

  void clear() { entries_.clear(); }

 private:
  static constexpr std::size_t most = 32;  // PyTorch's pool has as many streams.

  struct Entry {
    unsigned long long stream;
    std::unique_ptr<kiln_workspace, void (*)(kiln_workspace*)> workspace;
  };

  std::list<Entry> entries_;
};

// Never destroyed, since CUDA may end first.
inline Workspaces& workspaces() {
  static auto& all = *new Workspaces;
  return all;
}

inline void wait(int device, std::uintptr_t stream) {
  const OnDevice scope(device);
  require(cudaStreamSynchronize(as_stream(stream)));
}

}  // namespace kiln::python
