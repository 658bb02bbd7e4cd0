#pragma once

// For the callers of interface.hpp that report a failure by an exception.

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace kiln::cuda {

inline void throw_if_failed(cudaError_t error, const char* doing) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("kiln: ") + doing + ": " + cudaGetErrorString(error));
  }
}

// Makes a device current for a scope.
class OnDevice {
 public:
  explicit OnDevice(int wanted) : wanted_(wanted) {
    throw_if_failed(cudaGetDevice(&previous_), "finding the current device");
    if (previous_ != wanted_) throw_if_failed(cudaSetDevice(wanted_), "selecting the device");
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

}  // namespace kiln::cuda
