#pragma once

// Runs problems whose answers are known through every kernel that takes them.

#include <algorithm>
#include <cmath>
#include <functional>
#include <kiln/cuda/interface.hpp>
#include <vector>

#include "runtime/table.hpp"

namespace kiln::cuda::check {

// Scattered, and below `limit`.
inline int scattered(Index i, int limit) {
  std::uint64_t bits = (static_cast<std::uint64_t>(i) + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93;
  return static_cast<int>((bits >> 33) % limit);
}

template <class To, class From>
std::vector<To> as(const std::vector<From>& values) {
  std::vector<To> converted(values.size());
  std::transform(values.begin(), values.end(), converted.begin(), detail::convert<To, From>);
  return converted;
}

// Device memory, and what a kernel should leave in it.
struct Answer {
  void* memory;
  std::size_t bytes;
  // Returns the index of the first wrong element of a copy on the host, or -1.
  std::function<Index(const void*)> first_wrong;
  const void* start = nullptr;  // What it holds beforehand, on the device; else bytes of 0xFF.
};

// A derived class supplies the memory, and runs the kernels.
class Trials {
 public:
  Trials(const Device& device, SelfCheckReport& report);
  virtual ~Trials() = default;

  // Tries every row that the device can run. One that takes no known answer is at fault too.
  void try_every_table();

  template <class Op>
  void require_tried(const Table<Op>& rows) {
    for (const Row<Op>& row : rows) {
      if (row.needs(device_) && find(row.name) == nullptr)
        report_.kernels.push_back({row.name, "it has no known answer"});
    }
  }

  // The rest is for `known_answers`.

  const Device& device() const { return device_; }

  // Memory lasts until `release`.
  template <class T>
  T* upload(const std::vector<T>& values) {
    return static_cast<T*>(hold(values.size() * sizeof(T), values.data()));
  }

  // Each element must come within `tolerance(index)` of its value.
  template <class T, class Tolerance>
  Answer expect(std::vector<T> values, Tolerance tolerance) {
    const std::size_t bytes = values.size() * sizeof(T);
    return {hold(bytes, nullptr), bytes, [values = std::move(values), tolerance](const void* copy) {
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

  // Runs the problem on every row that accepts it, with each of the plans that `vary` makes of the
  // row's own.
  template <class Problem, class Vary>
  void run(const Problem& problem, const std::vector<Answer>& answers, const Vary& vary) {
    run_on(device_, problem, answers, vary);
  }

  template <class Problem>
  void run(const Problem& problem, const std::vector<Answer>& answers) {
    run(problem, answers, [](const Plan& plan) { return std::vector{plan}; });
  }

  // The same on one multiprocessor, which lets a small problem reach the kernels for large ones.
  template <class Problem>
  void run_as_if_large(const Problem& problem, const std::vector<Answer>& answers) {
    Device small = device_;
    small.multiprocessors = 1;
    run_on(small, problem, answers, [](const Plan& plan) { return std::vector{plan}; });
  }

 protected:
  using Launch = std::function<cudaError_t(const Queue&)>;

  virtual std::shared_ptr<void> allocate(std::size_t bytes, const void* contents) = 0;
  // Empty if the launch leaves all the answers.
  virtual std::string find_fault(std::string_view kernel, const std::vector<Answer>& answers,
                                 const Launch& launch) = 0;

 private:
  template <class Problem, class Vary>
  void run_on(const Device& given, const Problem& problem, const std::vector<Answer>& answers,
              const Vary& vary) {
    for (const auto& row : table<ops::OperationOf<Problem>>()) {
      // Pairs take only products that fill the device several times over.
      const Device device{given.capability, row.awaits_self_check ? 1 : given.multiprocessors};
      const Plan own = row.needs(device) ? row.plan(problem, device) : Plan::decline({});
      if (!own) continue;
      for (const Plan& plan : vary(own)) {
        try_kernel(row.name, answers, [&](const Queue& queue) {
          return row.launch(problem, plan, {queue.stream, queue.workspace, device});
        });
      }
    }
  }

  template <class T>
  static bool is_within(T found, T expected, double tolerance) {
    if constexpr (detail::is_integer<T>) {
      return found == expected;
    } else if constexpr (detail::is_complex<T>) {
      return is_within(found.re, expected.re, tolerance) &&
             is_within(found.im, expected.im, tolerance);
    } else {
      return std::abs(detail::convert<double>(found) - detail::convert<double>(expected)) <=
             tolerance;
    }
  }

  void* hold(std::size_t bytes, const void* contents) {
    return memory_.emplace_back(allocate(bytes, contents)).get();
  }
  SelfCheckReport::Entry* find(std::string_view kernel) const;
  void try_kernel(std::string_view kernel, const std::vector<Answer>& answers,
                  const Launch& launch);

  Device device_;
  SelfCheckReport& report_;
  std::vector<std::shared_ptr<void>> memory_;
};

// As `self_check`, but it launches one row alone and leaves the device's kernels as they are.
Status try_alone(std::string_view kernel, cudaStream_t stream, SelfCheckReport& report);

// Each operation defines its own, which hands `Trials::run` problems that reach all its rows.
template <class Op>
void known_answers(Trials& trials);

}  // namespace kiln::cuda::check
