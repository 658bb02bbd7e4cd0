// Each fault of Plant.cmake must fail the ordinary cases. A trap ends all use of the device, so the
// program starts itself again to run them.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "model/state.hpp"

namespace kiln::model {
namespace {

const char* const gemm = "GemmTilings.SeveralTilesToABlock*";
const char* const cholesky = "SmallCholesky.*";

// Where the rule depends on timing, any failure will do.
const char* const somehow = "FAILED";

struct Trial {
  const char* name;
  Fault fault;
  const char* cases;
  const char* message;

  friend std::ostream& operator<<(std::ostream& out, const Trial& self) { return out << self.name; }
};

const Trial trials[] = {
    {"gemm_without_a_fault", Fault::none, gemm, "[  PASSED  ] 1 test."},
    {"gemm_wrong_swizzle", Fault::wrong_swizzle, gemm, "verdict.wrong"},
    {"gemm_half_sums", Fault::half_sums, gemm, "the sums are not floats"},
    {"gemm_wrong_operand_phase", Fault::wrong_operand_phase, gemm, somehow},
    {"gemm_wrong_filled_phase", Fault::wrong_filled_phase, gemm, somehow},
    {"gemm_wrong_drained_phase", Fault::wrong_drained_phase, gemm, "never ends"},
    {"gemm_no_wait_for_operands", Fault::no_wait_for_operands, gemm, somehow},
    {"gemm_no_wait_until_filled", Fault::no_wait_until_filled, gemm, somehow},
    {"gemm_no_wait_until_drained", Fault::no_wait_until_drained, gemm, "overlaps a product"},
    {"gemm_early_release", Fault::early_release, gemm, "an operand changed"},
    {"gemm_no_fence_after", Fault::no_fence_after, gemm, "fence::after_thread_sync"},
    {"gemm_no_fence_before", Fault::no_fence_before, gemm, "fence::before_thread_sync"},
    {"gemm_wrong_quarter", Fault::wrong_quarter, gemm, "outside its quarter"},
    {"gemm_two_issuers", Fault::two_issuers, gemm, "two threads issue"},
    {"gemm_lone_allocator", Fault::lone_allocator, gemm, "part of a warp"},
    {"gemm_never_freed", Fault::never_freed, gemm, "never freed"},
    {"gemm_no_last_lap", Fault::no_last_lap, gemm, "without waiting for a commit"},
    {"cholesky_no_last_lap", Fault::no_last_lap, cholesky, "without waiting for a commit"},
    {"cholesky_without_a_fault", Fault::none, cholesky, "[  PASSED  ] 1 test."},
    {"cholesky_wrong_swizzle", Fault::wrong_swizzle, cholesky, somehow},
    {"cholesky_wrong_filled_phase", Fault::wrong_filled_phase, cholesky, somehow},
    {"cholesky_no_wait_until_filled", Fault::no_wait_until_filled, cholesky, somehow},
    {"cholesky_wrong_quarter", Fault::wrong_quarter, cholesky, "outside its quarter"},
};

using Planted = testing::TestWithParam<Trial>;

TEST_P(Planted, FaultsAloneFailTheCases) {
  if (!can_run()) GTEST_SKIP() << "the model needs compute capability 9.0";
  const Trial& trial = GetParam();
  const std::string command = "unset GTEST_TOTAL_SHARDS GTEST_SHARD_INDEX; KILN_PLANTED_FAULT=" +
                              std::to_string(static_cast<int>(trial.fault)) + " /proc/" +
                              std::to_string(getpid()) + "/exe '--gtest_filter=" + trial.cases +
                              "' 2>&1";
  std::FILE* const child = popen(command.c_str(), "r");
  ASSERT_NE(child, nullptr);
  std::string output;
  for (int c = std::fgetc(child); c != EOF; c = std::fgetc(child)) output += static_cast<char>(c);
  EXPECT_EQ(pclose(child) == 0, trial.fault == Fault::none) << output;
  EXPECT_NE(output.find(trial.message), std::string::npos) << output;
  if (const auto at = output.find("model: "); at != std::string::npos)
    std::cout << output.substr(at, output.find('\n', at) - at) << '\n';
}

INSTANTIATE_TEST_SUITE_P(, Planted, testing::ValuesIn(trials),
                         [](const auto& each) { return std::string("cuda_") + each.param.name; });

}  // namespace
}  // namespace kiln::model

int main(int argc, char** argv) {
  testing::GTEST_FLAG(filter) = "Planted*";
  testing::InitGoogleTest(&argc, argv);
  if (const char* const fault = std::getenv("KILN_PLANTED_FAULT"))
    kiln::model::plant(static_cast<kiln::model::Fault>(std::stoi(fault)));
  return RUN_ALL_TESTS();
}
