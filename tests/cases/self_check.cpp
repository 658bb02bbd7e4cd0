#include "cases/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(SelfCheck, OnTarget);

TEST_P(SelfCheck, PassesEveryKernelOfTheDevice) {
  const SelfCheckReport report = target().self_check();
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_EQ(report.kernels.empty(), !target().uses_handwritten_kernels());
  if (report.kernels.empty()) return;

  std::vector<std::string> expected{"sum",
                                    "scan",
                                    "gemv_8_byte",
                                    "gemv_16_byte",
                                    "cholesky_registers",
                                    "cholesky_one_tile",
                                    "sm80::nvfp4_gemm",
                                    "solve_staged",
                                    "solve_tiles",
                                    "trsm_vector",
                                    "trsm_chains",
                                    "logdet",
                                    "nvfp4_gemm_few_tokens",
                                    "quantize",
                                    "find_global_scale"};
  for (const std::string op : {"trsm", "trmm", "syrk", "inverse"}) {
    expected.insert(expected.end(), {op + "_columns", op + "_fragments"});
  }
  const std::string own = is_blackwell() ? "sm100::" : "sm90::";
  for (const char* name : {"gemm", "cholesky_tiles", "cholesky_fast_tiles", "update_tiles",
                           "trsm_tiles", "trmm_tiles", "syrk_tiles", "inverse_tiles"}) {
    expected.push_back(std::string("sm80::") + name);
    if (has_own_tiles()) expected.push_back(own + name);
  }
  for (const char* name : {"gemm", "cholesky_tiles", "update_tiles", "trsm_tiles", "trmm_tiles",
                           "syrk_tiles", "batched_gemm_tiles", "real_gemm_tiles"}) {
    if (is_blackwell()) expected.push_back(own + "paired_" + name);
  }
  for (const char* name :
       {"sum", "scan", "gemv_8_byte", "gemv_16_byte", "gemv_32_byte", "nvfp4_gemm_block_scaled"}) {
    if (is_blackwell()) expected.push_back(own + name);
  }
  if (has_own_tiles()) expected.push_back(own + "nvfp4_gemm");
  const std::string text = testing::PrintToString(report);
  for (const std::string& name : expected)
    EXPECT_NE(text.find("kiln::cuda::" + name + ": passed\n"), std::string::npos) << name;
}

}  // namespace
}  // namespace kiln::support
