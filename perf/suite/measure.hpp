#pragma once

#include "suite/workload.hpp"

namespace kiln::perf {

// The median seconds per call of each, timed in turn for about `budget` seconds apiece. Every call
// must have run once already.
std::vector<double> measure(const Machine& machine, const Workload& workload,
                            const std::vector<Call>& calls, double budget, const Work& wake = {});

// A peer at its best.
Call fastest(const Machine& machine, const Workload& workload, const std::vector<Call>& candidates);

}  // namespace kiln::perf
