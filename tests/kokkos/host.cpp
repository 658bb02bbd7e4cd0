// The host's choice of an instruction set.

#include <cstdlib>
#include <fstream>
#include <kiln/host/backend.hpp>
#include <set>

#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

class InstructionSet : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("KILN_HOST_SIMD") != nullptr) GTEST_SKIP() << "KILN_HOST_SIMD is set";
  }
  void TearDown() override {
    if (!IsSkipped()) unsetenv("KILN_HOST_SIMD");
  }
};

TEST_F(InstructionSet, TheWidestThatTheSystemListsIsChosen) {
#ifdef __aarch64__
  EXPECT_EQ(host::resolve(Simd::automatic), Simd::neon);
#else
  std::ifstream listing("/proc/cpuinfo");
  if (!listing) GTEST_SKIP() << "the system lists no features";
  const std::set<std::string> words(std::istream_iterator<std::string>(listing), {});
  const auto has = [&](const char* feature) { return words.count(feature) > 0; };
  EXPECT_EQ(host::name_of(host::resolve(Simd::automatic)), has("avx512bw") ? "avx512"
                                                           : has("avx2")   ? "avx2"
                                                                           : "plain");
  EXPECT_EQ(host::resolve(Simd::neon), Simd::plain);
#endif
  EXPECT_EQ(host::resolve(Simd::avx512), host::resolve(Simd::automatic));
}

TEST_F(InstructionSet, OptionsOverruleTheEnvironment) {
  setenv("KILN_HOST_SIMD", "none", 1);
  EXPECT_EQ(host::resolve(Simd::automatic), Simd::none);
  EXPECT_EQ(host::resolve(Simd::plain), Simd::plain);
}

TEST_F(InstructionSet, AnUnknownOneIsRefusedBeforeAnythingIsWritten) {
  const Kokkos::DefaultHostExecutionSpace exec;
  const auto x = make_view<Kokkos::View<float*, Kokkos::HostSpace>>({1}, 5000);
  Options options;
  options.simd = static_cast<Simd>(9);
  EXPECT_THROW(inclusive_scan(exec, x, x, options), std::invalid_argument);
  setenv("KILN_HOST_SIMD", "avx", 1);
  EXPECT_THROW(inclusive_scan(exec, x, x), std::invalid_argument);
  EXPECT_EQ(values_of(x), Values(5000, 1));
}

}  // namespace
}  // namespace kiln::support
