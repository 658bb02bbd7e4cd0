// How every call behaves towards the application around it.

#include <map>
#include <thread>

#include "kokkos/views.hpp"
#include "support/every_call.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "cuda/streams.hpp"
#endif

namespace kiln::support {
namespace {

namespace tools = Kokkos::Tools::Experimental;

// Kokkos::Threads has one pool, which fences around every kernel and serves the main thread only.
#ifdef KOKKOS_ENABLE_THREADS
constexpr bool is_threads = std::is_same_v<Exec, Kokkos::Threads>;
#else
constexpr bool is_threads = false;
#endif
constexpr bool has_instances = KOKKOS_VERSION >= 40200 && !is_threads;

// Instances that are not the default one, where this Kokkos can make them.
std::vector<Instance> two_instances() {
#if defined(KOKKOS_ENABLE_CUDA) || KOKKOS_VERSION < 40200
  return std::vector<Instance>(2);
#else
  const auto parts = Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1, 1});
  return {Instance(parts[0]), Instance(parts[1])};
#endif
}

// The calls of a target, and those that only the Kokkos interface has.
class Application {
 public:
  Application(const Instance& on, const Options& options)
      : target_(make_kokkos_target(on, options)), calls(every_call(*target_)) {
    using Matrix = Kokkos::View<float**, Kokkos::LayoutRight>;
    const Matrix x("x", 8, 64);
    const Nvfp4 q{Rows("values", 8, 32), Rows("scales", 8, 4), Kokkos::View<float>("global")};
    const auto fill = [x](int seed) { Kokkos::deep_copy(x, static_cast<float>(seed)); };
    const auto run = [=, exec = on.exec](Workspace* workspace) {
      Options own = options;
      own.workspace = workspace;
      find_global_scale(exec, x, q.global_scale, own);
      quantize(exec, x, q, own);
      dequantize(exec, q, x, own);
    };
    calls.push_back({"quantize", fill, run, [x] { return values_of(x); }});
    Kokkos::fence();
  }

 private:
  std::unique_ptr<Target> target_;

 public:
  std::vector<SampleCall> calls;
};

// What Kokkos Tools see while some work runs.
struct Seen {
  struct Event {
    std::string label;
    std::uint32_t device;
  };
  std::vector<Event> kernels, fences;
  std::vector<std::string> regions, allocations;
  int open_regions = 0;
  int kernels_outside_regions = 0;

  static Seen during(const std::function<void()>& work) {
    static Seen seen;
    seen = {};
    const auto kernel = [](const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
      seen.kernels.push_back({label, device});
      seen.kernels_outside_regions += seen.open_regions == 0 ? 1 : 0;
    };
    const tools::EventSet before = tools::get_callbacks();
    tools::set_begin_parallel_for_callback(kernel);
    tools::set_begin_parallel_reduce_callback(kernel);
    tools::set_begin_parallel_scan_callback(kernel);
    tools::set_begin_fence_callback(
        [](const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
          // Kokkos adds these around each kernel because a tool is listening.
          if (std::string_view(label).find("Profile Tool Fence") == std::string_view::npos)
            seen.fences.push_back({label, device});
        });
    tools::set_push_region_callback([](const char* label) {
      seen.regions.emplace_back(label);
      ++seen.open_regions;
    });
    tools::set_pop_region_callback([] { --seen.open_regions; });
    tools::set_allocate_data_callback([](Kokkos::Tools::SpaceHandle /*space*/, const char* label,
                                         const void* /*address*/, std::uint64_t bytes) {
      // Kokkos reports one of no bytes for every launch of teams on CUDA.
      if (bytes > 0) seen.allocations.emplace_back(label);
    });
    work();
    tools::set_callbacks(before);
    return seen;
  }
};

bool is_kilns(const std::string& label) { return label.rfind("kiln::", 0) == 0; }

class Manners : public testing::TestWithParam<bool> {
 protected:
  // Teams of the kind that a GPU runs, or whatever is fastest.
  static Options options() {
    Options options;
    options.path = GetParam() ? Path::portable : Path::automatic;
    options.simd = GetParam() ? Simd::none : Simd::automatic;
    return options;
  }

  // What a wait for the instance is reported as. Unlike a kernel's, it leaves out the device.
  std::uint32_t own_fence() const {
    const Seen seen = Seen::during([&] { on.exec.fence(); });
    return seen.fences.empty() ? tools::device_id(on.exec) : seen.fences.back().device;
  }

  std::vector<Instance> instances = two_instances();
  const Instance& on = instances[0];
};

INSTANTIATE_TEST_SUITE_P(, Manners, testing::Bool(),
                         [](const auto& each) { return each.param ? "teams" : "automatic"; });

TEST_P(Manners, WorkIsLabelledAndKeepsToTheCallersInstance) {
  const std::uint32_t own = tools::device_id(on.exec);
  const Application application(on, options());
  for (const SampleCall& call : application.calls) {
    SCOPED_TRACE(call.name);
    call.fill(1);
    const Seen seen = Seen::during([&] { call.run(nullptr); });
    ASSERT_FALSE(seen.regions.empty());
    EXPECT_TRUE(std::all_of(seen.regions.begin(), seen.regions.end(), is_kilns));
    EXPECT_EQ(seen.open_regions, 0);
    EXPECT_EQ(seen.kernels_outside_regions, 0);
    const auto is_handwritten = [](const std::string& name) {
      return name.rfind("kiln::cuda::", 0) == 0;
    };
    EXPECT_EQ(seen.kernels.empty(),
              std::all_of(seen.regions.begin(), seen.regions.end(), is_handwritten));
    for (const Seen::Event& kernel : seen.kernels)
      EXPECT_TRUE(is_kilns(kernel.label) && kernel.device == own) << kernel.label;
    // A host or SYCL waits for its own instance before it frees scratch memory. Others never wait.
    const bool may_wait = detail::is_host<Exec> || std::string_view(Exec::name()) == "SYCL";
    for (const Seen::Event& fence : seen.fences)
      EXPECT_TRUE(may_wait && fence.device == own_fence()) << fence.label;
  }
}

TEST_P(Manners, TheBlockingSumWaitsForItsInstanceAlone) {
  const auto x = make_view<Kokkos::View<int*>>({2}, 100000);
  const Seen seen = Seen::during([&] { EXPECT_EQ(sum(on.exec, x, options()), 200000); });
  for (const Seen::Event& fence : seen.fences) EXPECT_EQ(fence.device, own_fence()) << fence.label;
}

TEST_P(Manners, AWarmWorkspaceMeansNoAllocation) {
  const Application application(on, options());
  Workspace workspace;
  for (const SampleCall& call : application.calls) call.answer(1, &workspace);
  const void* const memory = workspace.block(Workspace::Part::scratch).memory.get();
  const std::size_t bytes = workspace.bytes();
  for (const SampleCall& call : application.calls) {
    const Seen seen = Seen::during([&] { call.run(&workspace); });
    EXPECT_EQ(seen.allocations, std::vector<std::string>{}) << call.name;
    // A host's own scratch memory shows only as the wait before it is freed.
    for (const Seen::Event& fence : seen.fences)
      EXPECT_TRUE(is_threads && !is_kilns(fence.label)) << call.name << ": " << fence.label;
  }
  EXPECT_EQ(workspace.block(Workspace::Part::scratch).memory.get(), memory);
  EXPECT_EQ(workspace.bytes(), bytes);
}

TEST_P(Manners, ThreadsWithTheirOwnInstancesCallAtOnce) {
  if (!has_instances) GTEST_SKIP() << "this Kokkos has one instance";
  const Application applications[] = {{instances[0], options()}, {instances[1], options()}};
  for (int own = 0; own < 2; ++own) {
    for (const SampleCall& call : applications[own].calls) call.fill(1 + own);
  }
  std::vector<std::thread> threads;
  threads.reserve(2);
  for (const Application& application : applications) {
    threads.emplace_back([&application, with_workspace = threads.empty()] {
      Workspace workspace;
      for (const SampleCall& call : application.calls)
        call.run(with_workspace ? &workspace : nullptr);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int own = 0; own < 2; ++own) {
    for (const SampleCall& call : applications[own].calls) {
      const std::vector<double> together = call.result();
      EXPECT_TRUE(same_bits(together, call.answer(1 + own))) << call.name;
    }
  }
}

// Runs every call, ends Kokkos, and exits with the number of allocations that are left.
void run_and_finalize(const Options& options) {
  static std::map<const void*, std::string> live;
  tools::set_allocate_data_callback([](Kokkos::Tools::SpaceHandle /*space*/, const char* label,
                                       const void* address,
                                       std::uint64_t /*bytes*/) { live[address] = label; });
  tools::set_deallocate_data_callback([](Kokkos::Tools::SpaceHandle /*space*/,
                                         const char* /*label*/, const void* address,
                                         std::uint64_t /*bytes*/) { live.erase(address); });
  {
    const Application application(Instance(), options);
    Workspace workspace;
    for (const SampleCall& call : application.calls) {
      call.answer(1, &workspace);
      call.answer(1);
    }
  }
  // Tools hear nothing of what Kokkos frees as it ends.
  int left = 0;
  for (const auto& [address, label] : live) left += label.rfind("Kokkos::", 0) == 0 ? 0 : 1;
  Kokkos::finalize();
#ifdef KOKKOS_ENABLE_CUDA
  left += pool_bytes_in_use() > 0 ? 1 : 0;
#endif
  std::exit(left);  // Static destructors run, and so does a leak checker.
}

TEST(Lifetime, NothingIsLeftAfterFinalize) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(run_and_finalize({}), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(run_and_finalize({nullptr, Path::portable}), testing::ExitedWithCode(0), "");
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_P(Manners, EveryCallIsCapturedOnItsFirstUse) {
  expect_replays_on_new_data(on.stream, Application(on, options()).calls);
}

TEST_P(Manners, NoCallWaitsForTheDevice) {
  expect_no_wait_for_the_device(on.stream, Application(on, options()).calls);
}
#endif

}  // namespace
}  // namespace kiln::support
