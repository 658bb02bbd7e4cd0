// kiln_probe          lists the device's Blackwell kernels
// kiln_probe KERNEL   runs the self-check's known answers through that one alone, and says what is
//                     wrong if anything is

#include <iostream>

#include "runtime/trials.hpp"

namespace kiln::cuda {
namespace {

int list() {
  Device device;
  if (const cudaError_t error = current_device(device)) {
    std::cerr << cudaGetErrorString(error) << '\n';
    return 1;
  }
  ops::OnEveryTarget::for_each([&](auto op) {
    for (const auto& row : table<typename decltype(op)::type>()) {
      if (row.needs(device) && row.name.find("::sm100::") != std::string_view::npos)
        std::cout << row.name << '\n';
    }
  });
  return 0;
}

int probe(std::string_view kernel) {
  SelfCheckReport report;
  const Status status = check::try_alone(kernel, nullptr, report);
  std::string fault = status.message;
  if (status.code != Status::failed) {
    fault = "the device has no such kernel";
    for (const SelfCheckReport::Entry& entry : report.kernels) {
      if (entry.kernel == kernel) fault = entry.fault;
    }
  }
  std::cout << fault;
  return fault.empty() ? 0 : 1;
}

}  // namespace
}  // namespace kiln::cuda

int main(int argc, char** argv) {
  return argc < 2 ? kiln::cuda::list() : kiln::cuda::probe(argv[1]);
}
