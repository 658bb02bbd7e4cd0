// The command line and the table of `perf/run mpi`. Every rank runs the same benchmarks, and the
// first one reports them.

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <iostream>
#include <list>
#include <optional>
#include <set>
#include <sstream>

#include "mpi/contest.hpp"
#include "suite/benchmarks.hpp"

namespace kiln::perf {
namespace {

struct GridSettings {
  bool quick = false;
  std::vector<Index> orders;
  int panel = 0;
};

GridSettings read_grid_settings(const std::vector<std::string>& words) {
  GridSettings settings;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string& flag = *word;
    if (flag == "--quick") {
      settings.quick = true;
    } else if (flag == "--order" || flag == "--panel") {
      int value = 0;
      std::istringstream text(++word == words.end() ? "" : *word);
      if (!(text >> value) || !text.eof() || value <= 0)
        throw std::runtime_error(flag + " needs a positive number");
      if (flag == "--order") settings.orders.push_back(value);
      if (flag == "--panel") settings.panel = value;
    } else {
      throw std::runtime_error("unknown argument \"" + flag +
                               "\"; mpi takes --ranks, --order, --panel and --quick");
    }
  }
  if (settings.orders.empty())
    settings.orders = {settings.quick ? 1000 : runs_on_gpu() ? 32768 : 8192};
  return settings;
}

struct GridRow {
  GridShape shape;
  std::optional<GridResult> result{};

  std::string name() const {
    std::ostringstream text;
    text << (shape.wide ? "f64/" : "f32/") << shape.n << '-' << shape.rows << 'x' << shape.columns
         << '-' << shape.block;
    return text.str();
  }
};

// The squarest grid both ways round, with the blocks that suit ScaLAPACK.
std::list<GridRow> grid_rows(const GridSettings& settings, int ranks) {
  auto side = static_cast<int>(std::sqrt(ranks));
  while (ranks % side != 0) --side;
  const std::set<int> heights = {side, ranks / side};
  const auto blocks = settings.quick || runs_on_gpu() ? std::vector<Index>{256}
                                                      : std::vector<Index>{64, 128, 256, 512};
  std::list<GridRow> rows;
  for (const bool wide : {false, true}) {
    for (const Index n : settings.orders) {
      for (const int height : heights) {
        for (const Index size : blocks)
          rows.push_back({{wide, n, size, height, ranks / height, settings.panel}});
      }
    }
  }
  return rows;
}

void print_grid_table(const std::list<GridRow>& rows, const std::string& peer) {
  std::printf("%s. Times are in milliseconds, and what a rank sends in MB.\n\n",
              describe_machine().c_str());
  std::printf(
      "| mpi | panel | kiln | error | vendor error | extra memory | mean sent | most sent | "
      "formula |%s\n",
      peer.empty() ? "" : (" " + peer + " | speedup |").c_str());
  std::printf("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |%s\n",
              peer.empty() ? "" : " ---: | ---: |");
  for (const GridRow& row : rows) {
    if (!row.result) continue;
    const GridResult& r = *row.result;
    std::printf("| %s | %d | %.1f | %.1e | %.1e | %.0f%% | %.1f | %.1f | %.1f |",
                row.name().c_str(), r.panel, r.kiln.seconds * 1e3, r.kiln.error, r.vendor_error,
                100 * r.extra_memory, r.mean_sent / 1e6, r.most_sent / 1e6, r.by_formula / 1e6);
    if (!peer.empty())
      std::printf(" %.1f | %.2f |", r.peer.seconds * 1e3, r.peer.seconds / r.kiln.seconds);
    std::printf("\n");
  }
}

int run_grid_suite(std::vector<char*> words, int rank, int ranks) {
  const auto writes_file = [&](std::string_view word) {
    return rank > 0 && word.rfind("--benchmark_out", 0) == 0;
  };
  words.erase(std::remove_if(words.begin(), words.end(), writes_file), words.end());
  auto count = static_cast<int>(words.size());
  benchmark::Initialize(&count, words.data());
  const GridSettings settings = read_grid_settings({words.begin() + 1, words.begin() + count});
  std::list<GridRow> rows = grid_rows(settings, ranks);
  const std::string peer = peer_name(ranks);

  int failures = 0;
  const auto run = [&](benchmark::State& state, GridRow* row, bool is_peer) {
    try {
      if (!row->result && rank == 0) std::cerr << "mpi/" << row->name() << '\n';
      if (!row->result)
        row->result = run_contest(row->shape, settings.quick ? 1 : runs_on_gpu() ? 5 : 3);
      const Timing& timing = is_peer ? row->result->peer : row->result->kiln;
      while (state.KeepRunning()) state.SetIterationTime(timing.seconds);
      state.counters["error"] = timing.error;
      if (is_peer) return;
      state.counters["bytes_sent"] = row->result->mean_sent;
      state.counters["extra_memory"] = row->result->extra_memory;
    } catch (const WrongResult& error) {
      ++failures;
      if (rank == 0) std::cerr << "kiln: " << error.what() << '\n';
      state.SkipWithError(error.what());
    }
  };
  for (GridRow& row : rows) {
    for (const std::string& contender : {std::string("kiln"), peer}) {
      if (!contender.empty())
        run_once(benchmark::RegisterBenchmark(("mpi/" + row.name() + "/" + contender).c_str(), run,
                                              &row, contender == peer));
    }
  }
  benchmark::AddCustomContext("machine", describe_machine());
  Silent silent;
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks(&silent);
  if (rank == 0 && matched > 0) print_grid_table(rows, peer);
  return failures == 0 && matched > 0 ? 0 : 1;
}

}  // namespace
}  // namespace kiln::perf

int main(int argc, char** argv) {
  int provided = 0;  // Kokkos has threads, but only this one calls MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int status = 1;
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    status = kiln::perf::run_grid_suite({argv, argv + argc}, rank, ranks);
  } catch (const std::exception& error) {
    std::cerr << "kiln: " << error.what() << '\n';
    // The fault may be this rank's alone.
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return status;
}
