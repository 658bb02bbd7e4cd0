#pragma once

// Runs problems whose answers are known through every kernel that takes them.

#include <cmath>
#include <functional>
#include <kiln/cuda/cuda.hpp>
#include <optional>
#include <vector>

namespace kiln::cuda::check {

// Ends the self-check.
struct Failure {
  Status status;
};

// Scattered, and below `limit`.
inline int scattered(Index i, int limit) {
  std::uint64_t bits = (static_cast<std::uint64_t>(i) + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93;
  return static_cast<int>((bits >> 33) % limit);
}

// Device memory, and what a kernel should leave in it.
struct Answer {
  void* memory;
  std::size_t bytes;
  // Returns the index of the first wrong element of a copy on the host, or -1.
  std::function<Index(const void*)> first_wrong;
  const void* start = nullptr;  // What it holds beforehand, on the device; else bytes of 0xFF.
};

class Trials {
 public:
  Trials(cudaStream_t stream, SelfCheckReport& report);

  int capability() const { return queue_.device.capability; }

  // Memory lasts until `release`.
  template <class T>
  T* upload(const std::vector<T>& values) {
    return static_cast<T*>(allocate(values.size() * sizeof(T), values.data()));
  }

  // Each element must come within `tolerance(index)` of its value.
  template <class T, class Tolerance>
  Answer expect(std::vector<T> values, Tolerance tolerance) {
    const std::size_t bytes = values.size() * sizeof(T);
    return {allocate(bytes, nullptr), bytes,
            [values = std::move(values), tolerance](const void* copy) {
              for (Index i = 0; i < static_cast<Index>(values.size()); ++i) {
                if (!is_within(static_cast<const T*>(copy)[i], values[i], tolerance(i))) return i;
              }
              return Index{-1};
            }};
  }

  template <class T>
  Answer expect(std::vector<T> values) {
    return expect(std::move(values), [](Index) { return 0.0; });
  }

  // For a kernel that works in place.
  template <class T, class Tolerance>
  Answer expect(std::vector<T> values, Tolerance tolerance, const std::vector<T>& start) {
    Answer answer = expect(std::move(values), tolerance);
    answer.start = upload(start);
    return answer;
  }

  void release() { memory_.clear(); }

  // A selector that finds all other kernels retired chooses the one on trial, if that can take the
  // problem. A `variant` replaces the selector's. The kernels in `spared` stay in service.
  template <class Problem>
  void run(const Problem& problem, const std::vector<Answer>& answers,
           std::optional<int> variant = {}, std::uint64_t spared = 0) {
    for (int kernel = 0; kernel < kernel_count; ++kernel) {
      queue_.device.retired = ~(bit_of(KernelId(kernel)) | spared);
      Choice choice = choose(problem, queue_.device);
      choice.variant = variant.value_or(choice.variant);
      if (choice)
        try_kernel(KernelId(kernel), answers, [&] { return enqueue(problem, choice, queue_); });
    }
  }

 private:
  template <class T>
  static bool is_within(T found, T expected, double tolerance) {
    if constexpr (detail::is_integer<T>) {
      return found == expected;
    } else {
      return std::abs(detail::convert<double>(found) - detail::convert<double>(expected)) <=
             tolerance;
    }
  }

  void* allocate(std::size_t bytes, const void* contents);
  void try_kernel(KernelId kernel, const std::vector<Answer>& answers,
                  const std::function<cudaError_t()>& launch);
  std::string find_fault(std::string_view kernel, const std::vector<Answer>& answers,
                         const std::function<cudaError_t()>& launch) const;

  Queue queue_;
  int ordinal_ = 0;
  SelfCheckReport& report_;
  std::vector<std::shared_ptr<void>> memory_;
};

void try_sums_and_scans(Trials& trials);
void try_gemv(Trials& trials);
void try_gemm(Trials& trials);
void try_cholesky(Trials& trials);
void try_update(Trials& trials);

}  // namespace kiln::cuda::check
