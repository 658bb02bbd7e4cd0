#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "cuda/machine.hpp"
#include "suite/measure.hpp"

namespace kiln::perf {
namespace {

// `run(temporary, bytes, problem)` only sets `bytes` when `temporary` is null.
template <class Problem, class Run>
Call with_temporary(const Workload& workload, Run run) {
  std::size_t bytes = 0;
  check_cuda(run(nullptr, bytes, std::get<Problem>(workload.sets[0])));
  return [run, bytes, temporary = support::allocate_on_gpu(bytes)](const AnyProblem& any) mutable {
    check_cuda(run(temporary.get(), bytes, std::get<Problem>(any)));
  };
}

template <class Problem, class Run>
Contender cub_contender(const char* operation, Run run) {
  return {operation, "cub", Role::vendor,
          [run](const Workload& workload) { return with_temporary<Problem>(workload, run); }};
}

// A few long rows are faster one by one.
constexpr Index longest_loop = 64;

// Makes the call for each row, or only sets `bytes`.
template <class Problem, class Run>
Call for_each_row(const Workload& workload, Run run) {
  return with_temporary<Problem>(workload,
                                 [run](void* temporary, std::size_t& bytes, const Problem& p) {
                                   for (Index row = 0; row < p.x.extent[0]; ++row)
                                     check_cuda(run(temporary, bytes, p, row));
                                   return cudaSuccess;
                                 });
}

// Where each row or segment starts, and where the last ends.
template <class Problem>
std::vector<int> starts_of(const Machine& machine, const Problem& p) {
  if (p.offsets) return support::download(machine.target(), offsets_of(p), p.offsets.size());
  std::vector<int> starts(p.x.extent[0] + 1);
  for (std::size_t row = 0; row < starts.size(); ++row)
    starts[row] = static_cast<int>(row * p.x.extent[1]);
  return starts;
}

template <class T>
support::Buffer<T> uploaded(const Machine& machine, const std::vector<T>& values) {
  support::Buffer<T> buffer(machine.target(), static_cast<Index>(values.size()));
  buffer.write(0, values);
  return buffer;
}

Call prepare_row_sums(const Machine& machine, const Workload& workload) {
  const cudaStream_t stream = stream_of(machine);
  const auto& shape = std::get<RowSums>(workload.sets[0]);
  if (!shape.offsets && shape.x.extent[0] <= longest_loop) {
    return for_each_row<RowSums>(
        workload, [=](void* temporary, std::size_t& bytes, const RowSums& p, Index row) {
          return cub::DeviceReduce::Sum(temporary, bytes, &p.x(row, 0), &p.results(row),
                                        static_cast<int>(p.x.extent[1]), stream);
        });
  }
  return with_temporary<RowSums>(
      workload, [=, starts = uploaded(machine, starts_of(machine, shape))](
                    void* temporary, std::size_t& bytes, const RowSums& p) {
        return cub::DeviceSegmentedReduce::Sum(temporary, bytes, p.x.data, p.results.data,
                                               p.results.size(), starts.data(), starts.data() + 1,
                                               stream);
      });
}

// CUB scans segments by their keys. A byte that changes at each segment is made beforehand.
Call prepare_row_scans(const Machine& machine, const Workload& workload) {
  const cudaStream_t stream = stream_of(machine);
  const auto& shape = std::get<RowScans>(workload.sets[0]);
  const std::vector<int> starts = starts_of(machine, shape);
  std::vector<std::uint8_t> bytes_of_keys(starts.back());
  for (std::size_t at = 1; at < starts.size(); ++at)
    std::fill_n(&bytes_of_keys[starts[at - 1]], starts[at] - starts[at - 1], at % 2);
  std::vector<Call> calls = {with_temporary<RowScans>(
      workload, [=, keys = uploaded(machine, bytes_of_keys)](void* temporary, std::size_t& bytes,
                                                             const RowScans& p) {
        return cub::DeviceScan::InclusiveSumByKey(temporary, bytes, keys.data(), p.x.data, p.y.data,
                                                  static_cast<int>(p.x.size()),
                                                  ::cuda::std::equal_to<>{}, stream);
      })};
  if (shape.offsets || shape.x.extent[0] > longest_loop) return calls[0];
  calls.push_back(for_each_row<RowScans>(
      workload, [=](void* temporary, std::size_t& bytes, const RowScans& p, Index row) {
        return cub::DeviceScan::InclusiveSum(temporary, bytes, &p.x(row, 0), &p.y(row, 0),
                                             static_cast<int>(p.x.extent[1]), stream);
      }));
  return fastest(machine, workload, calls);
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
  machine.contenders.push_back(
      {row_sum_peers, "cub", Role::vendor,
       [&machine](const Workload& workload) { return prepare_row_sums(machine, workload); }});
  machine.contenders.push_back(
      {row_scan_peers, "cub", Role::vendor,
       [&machine](const Workload& workload) { return prepare_row_scans(machine, workload); }});
}

}  // namespace kiln::perf
