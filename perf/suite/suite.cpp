// The command line, and the benchmarks as Google Benchmark sees them.

#include <charconv>
#include <iostream>
#include <map>
#include <sstream>
#include <utility>

#include "suite/benchmarks.hpp"
#include "suite/measure.hpp"
#include "suite/table.hpp"

namespace kiln::perf {
namespace {

struct Settings {
  std::vector<std::string> operations, inputs;
  bool quick = false;
  bool host = false;
  std::uint64_t seed = 1;
};

std::uint64_t read_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error != std::errc() || end != text.data() + text.size())
    throw std::runtime_error("--seed needs a whole number, not \"" + text + '"');
  return seed;
}

// Takes what Google Benchmark has left.
Settings read_settings(const std::vector<std::string>& words) {
  Settings settings;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (std::any_of(operations().begin(), operations().end(),
                    [&](const Operation& operation) { return operation.name == *word; })) {
      settings.operations.push_back(*word);
    } else if (*word == "--quick") {
      settings.quick = true;
    } else if (*word == "--host") {
      settings.host = true;
    } else if (word->rfind("--seed=", 0) == 0) {
      settings.seed = read_seed(word->substr(word->find('=') + 1));
    } else if (*word == "--seed") {
      settings.seed = read_seed(++word == words.end() ? "" : *word);
    } else if (word->rfind("--input=", 0) == 0) {
      settings.inputs.push_back(word->substr(word->find('=') + 1));
    } else if (*word == "--input") {
      if (++word == words.end()) throw std::runtime_error("--input needs a Matrix Market file");
      settings.inputs.push_back(*word);
    } else {
      std::string message = "unknown argument \"" + *word + "\"; the operations are";
      for (const Operation& operation : operations()) message += std::string(" ") + operation.name;
      throw std::runtime_error(message);
    }
  }
  const auto& named = settings.operations;
  if (!settings.inputs.empty() && !named.empty() &&
      std::count(named.begin(), named.end(), "cholesky") == 0) {
    throw std::runtime_error("--input is for cholesky only");
  }
  return settings;
}

// Keeps one shape's data at a time. Rivals are timed in turn, so that they meet the same power
// state and the same neighbours; the first of their benchmarks measures them all. On a GPU they are
// Kiln and the vendor's library, and on a host all that share Kokkos's threads.
class Runner {
 public:
  Runner(const Machine& machine, double budget) : machine_(machine), budget_(budget) {}

  Result run(const Shape& shape, const Contender& contender) {
    if (shape_ != &shape) {
      shape_ = nullptr;
      waiting_.clear();
      workload_ = {};
      workload_ = shape.make(machine_);
      shape_ = &shape;
    }
    if (waiting_.count(&contender) == 0) measure_with_rivals(contender);
    return waiting_.extract(&contender).mapped();
  }

 private:
  bool interleaves(const Contender& c) const {
    if (!machine_.is_gpu()) return !c.wake;
    return c.role != Role::portable && c.role != Role::generic && c.role != Role::kokkos &&
           c.role != Role::limit;
  }

  void measure_with_rivals(const Contender& asked) {
    std::vector<Result> results;
    std::vector<Call> calls;
    for (const Contender& c : machine_.contenders) {
      if (&c != &asked && !(shape_->enters(c) && interleaves(c) && interleaves(asked))) continue;
      calls.push_back(c.prepare(workload_));
      results.push_back(check(c, calls.back()));
    }
    const std::vector<double> seconds = measure(machine_, workload_, calls, budget_, asked.wake);
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i].seconds = seconds[i];
      results[i].rate = workload_.amount / seconds[i];
      results[i].counts_bytes = workload_.counts_bytes;
      waiting_[results[i].contender] = results[i];
    }
  }

  double extra_memory(const Contender& contender) const {
    Workspace workspace;
    contender.target->run(workload_.problem_for(contender.role, workload_.sets[0]), &workspace);
    const double share =
        static_cast<double>(workspace.bytes()) / static_cast<double>(workload_.input_bytes);
    if (share >= 1) throw std::runtime_error("the workspace is no smaller than the input");
    return share;
  }

  // Kiln must meet its accuracy rule. A peer need only show that it solved the same problem.
  Result check(const Contender& contender, const Call& call) const {
    constexpr double peer_tolerance = 1e-2;
    Result result{shape_, &contender};
    if (contender.target != nullptr && !machine_.is_gpu())
      result.extra_memory = extra_memory(contender);
    workload_.reset();
    call(workload_.sets[0]);
    if (contender.target != nullptr)
      result.kernel =
          contender.target->kernel(workload_.problem_for(contender.role, workload_.sets[0])).name;
    if (!contender.writes_output) return result;
    result.outcome = workload_.judge(contender.role);
    if (contender.target != nullptr || contender.role == Role::kiln
            ? result.outcome.meets_rule
            : result.outcome.error < peer_tolerance)
      return result;
    std::ostringstream message;
    message << contender.name << " gave a wrong result: its error is " << result.outcome.error;
    throw std::runtime_error(message.str());
  }

  const Machine& machine_;
  double budget_;
  const Shape* shape_ = nullptr;
  Workload workload_;
  std::map<const Contender*, Result> waiting_;
};

void report(benchmark::State& state, const Result& result) {
  while (state.KeepRunning()) state.SetIterationTime(result.seconds);
  state.SetLabel(result.kernel.c_str());
  state.counters[result.counts_bytes ? "bytes_per_second" : "flops"] = result.rate;
  if (result.contender->writes_output) state.counters["error"] = result.outcome.error;
  if (result.extra_memory) state.counters["extra_memory"] = *result.extra_memory;
  if (result.outcome.logdet) state.counters["logdet"] = *result.outcome.logdet;
}

int run_benchmarks(const Machine& machine, const std::vector<Shape>& shapes, double budget,
                   bool own_table) {
  Runner runner(machine, budget);
  std::vector<Result> results;
  int failures = 0;
  const Shape* announced = nullptr;
  const auto run = [&](benchmark::State& state, const Shape* shape, const Contender* contender) {
    if (std::exchange(announced, shape) != shape) {
      std::cerr << '[' << shape - shapes.data() + 1 << '/' << shapes.size() << "] " << shape->name()
                << '\n';
    }
    try {
      results.push_back(runner.run(*shape, *contender));
      report(state, results.back());
    } catch (const std::exception& error) {
      ++failures;
      std::cerr << "kiln: " << shape->name() << '/' << contender->name << ": " << error.what()
                << '\n';
      state.SkipWithError(error.what());
    }
  };
  for (const Shape& shape : shapes) {
    for (const Contender& contender : machine.contenders) {
      if (!shape.enters(contender)) continue;
      run_once(benchmark::RegisterBenchmark((shape.name() + "/" + contender.name).c_str(), run,
                                            &shape, &contender));
    }
  }

  benchmark::AddCustomContext("machine", machine.description());
  // For perf/report.py. Google Benchmark's own table would print it too.
  for (const Shape& shape : own_table ? shapes : std::vector<Shape>{})
    benchmark::AddCustomContext(shape.name(),
                                shape.group + ";" + shape.yardstick + ";" + shape.range);
  Silent silent;
  const std::size_t matched =
      own_table ? benchmark::RunSpecifiedBenchmarks(&silent) : benchmark::RunSpecifiedBenchmarks();
  if (own_table && !results.empty()) {
    std::cout << machine.description() << ". Times are in microseconds.\n";
    print_table(std::cout, results);
  }
  return failures == 0 && matched > 0 ? 0 : 1;
}

}  // namespace

void add_kiln(Machine& machine, const Target& target, const std::string& name, Role role,
              const std::vector<std::string>& only) {
  const auto prepare = [&target, role](const Workload& workload) -> Call {
    return [&target, &workload, role,
            workspace = std::make_shared<Workspace>()](const AnyProblem& problem) {
      target.run(workload.problem_for(role, problem), workspace.get());
    };
  };
  for (const Operation& operation : operations()) {
    if (only.empty() || std::count(only.begin(), only.end(), operation.name) > 0)
      machine.contenders.push_back({operation.name, name, role, prepare, true, &target});
  }
}

int run_suite(int argc, char** argv,
              const std::function<std::unique_ptr<Machine>()>& make_machine) try {
  const bool own_table = std::none_of(argv + 1, argv + argc, [](std::string_view word) {
    return word.rfind("--benchmark_format", 0) == 0 || word.rfind("--benchmark_list_tests", 0) == 0;
  });
  benchmark::Initialize(&argc, argv);
  const Settings settings = read_settings({argv + 1, argv + argc});
  std::vector<Shape> shapes;
  for (const std::string& path : settings.inputs) {
    for (const Shape& shape : file_shapes(path)) shapes.push_back(shape);
  }

  const std::unique_ptr<Machine> machine = make_machine();
  if (settings.host && machine->is_gpu())
    throw std::runtime_error("this program runs on the GPU only");
  // A retired kernel is not timed: its stand-in is.
  const SelfCheckReport check = machine->target().self_check();
  if (!check.passed()) {
    std::cerr << "kiln: the self-check failed\n" << check;
  } else if (!check.kernels.empty()) {
    std::cerr << "kiln: " << check.kernels.size() << " kernels passed the self-check\n";
  }

  // Files take the place of the listed Cholesky shapes.
  const auto& named = settings.operations;
  Lister listed{machine->is_gpu(), settings.quick, settings.seed};
  for (const Operation& operation : operations()) operation.list(listed);
  for (const Shape& shape : listed.shapes) {
    const bool wanted = named.empty() ? settings.inputs.empty()
                                      : std::count(named.begin(), named.end(), shape.operation) > 0;
    if (wanted && (shape.operation != "cholesky" || settings.inputs.empty()))
      shapes.push_back(shape);
  }
  // A host is noisier than a GPU, and its calls are longer.
  const double budget = settings.quick ? 0.03 : machine->is_gpu() ? 0.1 : 0.25;
  const int status = run_benchmarks(*machine, shapes, budget, own_table);
  return check.passed() ? status : 1;
} catch (const std::exception& error) {
  std::cerr << "kiln: " << error.what() << '\n';
  return 1;
}

}  // namespace kiln::perf
