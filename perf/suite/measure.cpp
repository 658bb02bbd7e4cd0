#include "suite/measure.hpp"

#include <chrono>

namespace kiln::perf {
namespace {

// Few enough calls that the device's queue never fills.
double host_seconds(const Machine& machine, const Workload& workload, const Call& call) {
  constexpr int calls = 200;
  std::chrono::duration<double> taken{};
  machine.timer(
      [&] {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; ++i) call(workload.sets[0]);
        taken = std::chrono::steady_clock::now() - start;
      },
      false)();
  return taken.count() / calls;
}

// Times one call, or a back-to-back sequence over the input sets.
Timer make_sampler(const Machine& machine, const Workload& workload, const Call& call,
                   const Work& wake) {
  if (workload.times_host) return [&] { return host_seconds(machine, workload, call); };
  const Timer once = machine.timer([&] { call(workload.sets[0]); }, false);
  if (workload.one_by_one || workload.isolated) {
    return [&, once] {
      if (!workload.isolated) workload.reset();
      machine.flush_cache();
      if (wake) {
        machine.settle();
        wake();
      }
      return once();
    };
  }
  // Long enough to hide the cost of starting, in whole turns through the sets. When one turn would
  // be slow, a call is slow enough that the cache does not matter.
  constexpr double sequence_seconds = 2e-3;
  constexpr double slow_turn = 0.1;
  if (!machine.is_gpu()) once();  // It wakes the threads.
  const double estimate = once();
  const auto sets = static_cast<double>(workload.sets.size());
  const double length = estimate * sets > slow_turn
                            ? std::ceil(slow_turn / 4 / estimate)
                            : sets * std::ceil(sequence_seconds / estimate / sets);
  const auto count = static_cast<std::size_t>(length);
  const Timer sequence = machine.timer(
      [&, count] {
        for (std::size_t i = 1; i <= count; ++i) call(workload.sets[i % workload.sets.size()]);
      },
      true);
  return [sequence, length] { return sequence() / length; };
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace

std::vector<double> measure(const Machine& machine, const Workload& workload,
                            const std::vector<Call>& calls, double budget, const Work& wake) {
  machine.settle();
  std::vector<Timer> samplers;
  samplers.reserve(calls.size());
  for (const Call& call : calls) samplers.push_back(make_sampler(machine, workload, call, wake));

  // At least three rounds, unless one alone takes over a second.
  std::vector<std::vector<double>> samples(calls.size());
  const auto start = std::chrono::steady_clock::now();
  for (int round = 1; round <= 31; ++round) {
    for (std::size_t i = 0; i < calls.size(); ++i) samples[i].push_back(samplers[i]());
    const double each =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
        static_cast<double>(calls.size());
    if (round == 1 ? each > 1 : round >= 3 && each > budget) break;
  }
  std::vector<double> medians(calls.size());
  std::transform(samples.begin(), samples.end(), medians.begin(), median);
  return medians;
}

Call fastest(const Machine& machine, const Workload& workload,
             const std::vector<Call>& candidates) {
  if (candidates.size() == 1) return candidates[0];
  for (const Call& call : candidates) {
    workload.reset();
    call(workload.sets[0]);
  }
  const std::vector<double> seconds = measure(machine, workload, candidates, 0.01);
  return candidates.at(std::min_element(seconds.begin(), seconds.end()) - seconds.begin());
}

}  // namespace kiln::perf
