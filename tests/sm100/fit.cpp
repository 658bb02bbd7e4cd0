// The GEMM's shared memory is sized at run time. The Cholesky's is checked as it compiles.

#include <gtest/gtest.h>

#include "gemm/tilings.hpp"

namespace kiln::cuda::gemm {
namespace {

TEST(Sm100Fit, EveryGemmPipelineFitsSharedMemory) {
  for (const Tiling& tiling : unsplit_tilings(100)) {
    for (int turn = 0; turn < 2 * 130; ++turn) {
      Source operand_a{};
      operand_a.rows = 1 + turn / 2;
      operand_a.mn_major = turn % 2 == 1;
      const Pipeline pipeline = sm100::pipeline_for(operand_a, tiling, true);
      EXPECT_LE(pipeline.buffer_offset(2), 227 * 1024);
      EXPECT_GE(pipeline.stages, 4);
      EXPECT_LE(pipeline.stages, most_stages);
      // A product reads 128 lines of A, however few are loaded.
      EXPECT_GE(pipeline.stage_bytes, 128 * line_bytes);
      EXPECT_EQ((pipeline.a_bytes | pipeline.stage_bytes) % 1024, 0);
    }
  }
}

}  // namespace
}  // namespace kiln::cuda::gemm
