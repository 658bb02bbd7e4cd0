#pragma once

// Google Benchmark names, filters and records the runs. The suite times them and prints the table.

#include <benchmark/benchmark.h>

namespace kiln::perf {

class Silent : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

template <class Benchmark>
void run_once(Benchmark* registered) {
  registered->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
}

}  // namespace kiln::perf
