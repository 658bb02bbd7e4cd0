// Starts every known answer on the devices that no test has run on, in a program whose own
// functions take the place of CUDA's. They check what each launch asks for.

#include <gtest/gtest.h>

#include <map>

#include "cuda/dry_trials.hpp"
#include "runtime/attributes.hpp"

namespace {

constexpr int without_asking = 48 * 1024;

struct Launches {
  int limit = 0;
  std::map<const void*, int> allowed;
  int largest = 0;
} launches;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** /*arguments*/) {
  const auto bytes = static_cast<int>(config->dynamicSmemBytes);
  launches.largest = std::max(launches.largest, bytes);
  // Neither clusters nor dependent launches.
  const bool fits = bytes <= launches.allowed.try_emplace(kernel, without_asking).first->second;
  return fits && config->numAttrs == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemsetAsync(void* /*to*/, int /*value*/, std::size_t /*bytes*/,
                            cudaStream_t /*stream*/) {
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)

namespace kiln::cuda {

cudaError_t load_kernel(const void* /*kernel*/, bool& takes_turns) {
  takes_turns = false;
  return cudaSuccess;
}

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  launches.allowed[kernel] = bytes;
  return bytes <= launches.limit ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t borrow(cudaStream_t /*stream*/, Workspace* /*workspace*/, Workspace::Part /*part*/,
                   std::size_t /*bytes*/, std::shared_ptr<void>& memory) {
  memory = {std::aligned_alloc(256, 256), std::free};
  return cudaSuccess;
}

namespace {

class LaunchingTrials final : public DryTrials {
 public:
  using DryTrials::DryTrials;

 private:
  std::string find_fault(std::string_view /*kernel*/, const std::vector<check::Answer>& /*answers*/,
                         const Launch& launch) override {
    return launch({nullptr, nullptr, device()}) == cudaSuccess ? "" : "it does not fit";
  }
};

SelfCheckReport launch_all(int capability, int limit_kib) {
  launches = {limit_kib * 1024, {}};
  SelfCheckReport report;
  LaunchingTrials({capability, 100}, report).try_every_table();
  return report;
}

// The limits are from the CUDA Programming Guide's table of compute capabilities.
TEST(SharedMemory, EveryKernelFitsItsDeviceAndTheLargestNearlyFillIt) {
  for (const auto& [capability, kib] : {std::pair{80, 163}, {86, 99}, {120, 99}}) {
    const SelfCheckReport report = launch_all(capability, kib);
    EXPECT_TRUE(report.passed()) << capability << '\n' << report;
    EXPECT_GT(launches.largest, (kib - 4) * 1024) << capability;
  }
}

TEST(SharedMemory, TheKernelsOfAnA100DoNotFit99KiB) {
  EXPECT_NE(testing::PrintToString(launch_all(80, 99))
                .find("sm80::cholesky_tiles: retired; it does not fit"),
            std::string::npos);
}

}  // namespace
}  // namespace kiln::cuda
