// Each fault of Plant.cmake must fail the ordinary cases. A trap ends all use of the device, so the
// program starts itself again to run them.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "model/state.hpp"

namespace kiln::model {
namespace {

const char* const gemm = "BlackwellGemm.SingleBlocks/cuda_model";
const char* const multicast = "BlackwellGemm.Multicast/cuda_model";
const char* const pairs = "BlackwellGemm.Pairs/cuda_model";
const char* const decoded = "BlackwellNvfp4.Decoded/cuda_model";
const char* const scaled = "BlackwellNvfp4.BlockScaled/cuda_model";
const char* const paired_tiles = "PairedTiles.Cholesky/cuda_model";
const char* const cholesky = "SmallCholesky.*/cuda_model";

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
    {"multicast_without_a_fault", Fault::none, multicast, "[  PASSED  ] 1 test."},
    {"multicast_wrong_mask", Fault::wrong_multicast_mask, multicast, "never ends"},
    {"multicast_too_many_bytes", Fault::too_many_bytes, multicast, "never ends"},
    {"multicast_too_few_bytes", Fault::too_few_bytes, multicast, somehow},
    {"multicast_commit_misses_partner", Fault::commit_misses_partner, multicast, "never ends"},
    {"multicast_block_leaves_early", Fault::block_leaves_early, multicast, somehow},
    {"pairs_without_a_fault", Fault::none, pairs, "[  PASSED  ] 1 test."},
    {"pairs_odd_block_issues", Fault::odd_block_issues, pairs, "the odd block of a pair issues"},
    {"pairs_commit_misses_partner", Fault::commit_misses_partner, pairs, "never ends"},
    {"pairs_block_leaves_early", Fault::block_leaves_early, pairs, somehow},
    {"pairs_no_wait_for_partner", Fault::no_wait_for_partner, pairs, somehow},
    {"pairs_wrong_mask", Fault::wrong_multicast_mask, pairs, "never ends"},
    {"decoded_without_a_fault", Fault::none, decoded, "[  PASSED  ] 1 test."},
    {"decoded_no_wait_for_columns", Fault::no_wait_for_columns, decoded, somehow},
    {"scaled_without_a_fault", Fault::none, scaled, "[  PASSED  ] 1 test."},
    {"scaled_wrong_column", Fault::wrong_scale_column, scaled, "nothing was copied to its column"},
    {"scaled_wrong_word", Fault::wrong_scale_word, scaled, "verdict.wrong"},
    {"scaled_signs_stay", Fault::signs_stay, scaled, "a scale has a sign"},
    {"scaled_no_wait_for_columns", Fault::no_wait_for_columns, scaled, "while a product reads"},
    {"paired_tiles_without_a_fault", Fault::none, paired_tiles, "[  PASSED  ] 1 test."},
    {"paired_tiles_odd_block_issues", Fault::odd_block_issues, paired_tiles, somehow},
    {"paired_tiles_commit_misses_partner", Fault::commit_misses_partner, paired_tiles,
     "never ends"},
    {"paired_tiles_no_wait_for_partner", Fault::no_wait_for_partner, paired_tiles, somehow},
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
  testing::GTEST_FLAG(filter) = "Planted*-*_103";
  testing::InitGoogleTest(&argc, argv);
  if (const char* const fault = std::getenv("KILN_PLANTED_FAULT"))
    kiln::model::plant(static_cast<kiln::model::Fault>(std::stoi(fault)));
  return RUN_ALL_TESTS();
}
