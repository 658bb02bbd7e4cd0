#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/machine.hpp"

namespace kiln::perf {
namespace {

// `run(temporary, bytes, problem)` only sets `bytes` when `temporary` is null.
template <class Problem, class Run>
Contender cub_contender(const char* operation, Run run) {
  return {operation, "cub", Role::vendor, [run](const Workload& workload) -> Call {
            std::size_t bytes = 0;
            check_cuda(run(nullptr, bytes, std::get<Problem>(workload.sets[0])));
            return [run, bytes,
                    temporary = support::allocate_on_gpu(bytes)](const AnyProblem& any) mutable {
              check_cuda(run(temporary.get(), bytes, std::get<Problem>(any)));
            };
          }};
}

}  // namespace

// The listed sizes fit an int, for which CUB has its leanest kernels.
void add_cub(Machine& machine) {
  const cudaStream_t stream = stream_of(machine);
  machine.contenders.push_back(
      cub_contender<Sum>("sum", [=](void* temporary, std::size_t& bytes, const Sum& p) {
        return cub::DeviceReduce::Sum(temporary, bytes, p.x.data, p.result,
                                      static_cast<int>(p.x.size()), stream);
      }));
  machine.contenders.push_back(
      cub_contender<Scan>("scan", [=](void* temporary, std::size_t& bytes, const Scan& p) {
        return cub::DeviceScan::InclusiveSum(temporary, bytes, p.x.data, p.y.data,
                                             static_cast<int>(p.x.size()), stream);
      }));
}

}  // namespace kiln::perf
