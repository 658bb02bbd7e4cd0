#pragma once

// The kernels of syrk. Those for n ≤ 128 read all of a matrix's operand before they write.

#include "runtime/forms.hpp"

namespace kiln::cuda::syrk {

Planner<RankKForms> plan_columns, plan_fragments, plan_tiles, plan_paired_tiles;
Starter<RankKForms> start_columns, start_fragments;

// Finishes a split: c = alpha·(the sum of each matrix's `count` parts) + beta·c.
cudaError_t add_parts(Any<RankKForms> form, const void* parts, Index count, const Queue& queue);

}  // namespace kiln::cuda::syrk

namespace kiln::cuda {

namespace sm80 {
Starter<RankKForms> start_syrk_tiles;
}
namespace sm90 {
Starter<RankKForms> start_syrk_tiles;
}
namespace sm100 {
Starter<RankKForms> start_syrk_tiles, start_paired_syrk_tiles;
}

}  // namespace kiln::cuda
