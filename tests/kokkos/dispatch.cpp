// Which kernel runs, and what Kokkos Tools see of it.

#include <cstdlib>

#include "kokkos/vendor.hpp"
#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

using Kokkos::View;

Options forced() {
  Options options;
  options.path = Path::portable;
  return options;
}

class Dispatch : public testing::Test {
 protected:
  void SetUp() override {
    if (dispatch::environment_forces_portable()) GTEST_SKIP() << "KILN_FORCE_PORTABLE is set";
  }

  Instance on;
  const View<float*> x = make_view<View<float*>>({1}, 100000);
  const View<float> result = make_view<View<float>>({0});
};

TEST_F(Dispatch, OptionsOrTheEnvironmentForceThePortablePath) {
  const Kernel usual = sum_kernel(on.exec, x, result);
#ifdef KILN_HAS_CUDA
  EXPECT_EQ(usual.name, on.capability() / 10 == 10 ? "kiln::cuda::sm100::sum" : "kiln::cuda::sum");
  EXPECT_FALSE(usual.is_portable());
#else
  EXPECT_EQ(usual.name, "kiln::portable::sum");
  EXPECT_EQ(usual.reason, "no backend serves this execution space");
#endif
  EXPECT_EQ(sum_kernel(on.exec, x, result, forced()).reason, "Options::path forces it");

  setenv("KILN_FORCE_PORTABLE", "1", 1);
  const Kernel by_environment = sum_kernel(on.exec, x, result);
  setenv("KILN_FORCE_PORTABLE", "0", 1);
  EXPECT_EQ(by_environment.name, "kiln::portable::sum");
  EXPECT_EQ(by_environment.reason, "KILN_FORCE_PORTABLE forces it");
  EXPECT_EQ(sum_kernel(on.exec, x, result).reason, usual.reason);
}

std::vector<std::string> events;

TEST_F(Dispatch, TheRegionIsNamedAfterTheKernel) {
  namespace tools = Kokkos::Tools::Experimental;
  for (const Options& options : {Options{}, forced()}) {
    events.clear();
    tools::set_push_region_callback([](const char* name) { events.emplace_back(name); });
    tools::set_pop_region_callback([] { events.emplace_back("end"); });
    sum(on.exec, x, result, options);
    tools::set_push_region_callback(nullptr);
    tools::set_pop_region_callback(nullptr);
    EXPECT_EQ(events, (std::vector<std::string>{
                          std::string(sum_kernel(on.exec, x, result, options).name), "end"}));
    EXPECT_EQ(values_of(result), Values{100000});
  }
}

// It is small, so the hand-written kernel yields it.
TEST_F(Dispatch, AVendorBlasTakesFloatGemmInItsLayouts) {
  const auto a = make_view<View<float**, Kokkos::LayoutLeft>>({1}, 50, 3000);
  const auto c = make_view<View<float**, Kokkos::LayoutRight>>({0}, 50, 50);
  const bool has_blas = vendor != Vendor::none;
  const bool has_kernel = on.capability() == 80 || on.capability() == 90 || on.capability() == 100;
  EXPECT_EQ(gemm_kernel(on.exec, "N", "T", 1, a, a, 0, c).name,
            has_blas     ? "kiln::kokkos_kernels::gemm"
            : has_kernel ? "kiln::cuda::real_gemm_fragments_split"
                         : "kiln::portable::gemm");
  gemm(on.exec, "N", "T", 1, a, a, 0, c);
  EXPECT_EQ(values_of(c), Values(2500, 3000));
}

TEST_F(Dispatch, TheConversionsHaveQueriesToo) {
  const auto values = make_view<View<std::uint8_t*>>({0}, 50000);
  const Nvfp4 q{values, make_view<View<std::uint8_t*>>({0}, 6250)};
  const bool has_kernels = on.capability() >= 80;
  EXPECT_EQ(quantize_kernel(on.exec, x, q).name,
            has_kernels ? "kiln::cuda::quantize" : "kiln::portable::quantize");
  EXPECT_EQ(dequantize_kernel(on.exec, q, x).name, "kiln::portable::dequantize");
  EXPECT_EQ(find_global_scale_kernel(on.exec, x, result).is_portable(), !has_kernels);
  EXPECT_EQ(quantize_workspace_bytes(on.exec, x, q) + dequantize_workspace_bytes(on.exec, q, x) +
                find_global_scale_workspace_bytes(on.exec, x, result),
            0U);
  EXPECT_EQ(values_of(values), Values(50000, 0));
  EXPECT_THROW(quantize_kernel(on.exec, Kokkos::subview(x, std::pair(0, 16)), q),
               std::invalid_argument);
}

// The library is built for one type of each width and sign.
TEST_F(Dispatch, EveryIntegerTypeReachesTheLibrary) {
  const auto counts = make_view<View<int*>>({-3}, 5000);
  const auto sums = make_view<View<int*>>({0}, 5000);
  const auto total = make_view<View<long long>>({0});
  inclusive_scan(on.exec, counts, sums, total);
  on.exec.fence();
  EXPECT_EQ(values_of(sums).back(), -15000);
  EXPECT_EQ(values_of(total), Values{-15000});
  EXPECT_EQ(sum(on.exec, make_view<View<long long*>>({-7}, 3000)), -21000);
  EXPECT_EQ(sum(on.exec, make_view<View<unsigned*>>({4e9}, 3000)), 12000000000000U);
}

struct RecordTeamSize {
  using Scratch = portable::NoScratch;
  static constexpr int width = 32;
  int* size;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index /*task*/,
                                         Scratch& /*none*/) const {
    if (member.team_rank() == 0) *size = member.team_size();
  }
};

// The shared cases rely on this to run with teams of several threads.
TEST_F(Dispatch, TeamsHaveTheSizeAskedFor) {
  const auto size = make_view<View<int>>({0});
  Options options;
  options.team_size = 2;
  portable::for_each_task("test", dispatch::PlaceOf<Exec>(on.exec), options, 1,
                          RecordTeamSize{size.data()});
  EXPECT_EQ(values_of(size)[0], std::min(2, on.exec.concurrency()));
  options.team_size = -1;
  EXPECT_THROW(sum(on.exec, x, result, options), std::invalid_argument);
}

}  // namespace
}  // namespace kiln::support
