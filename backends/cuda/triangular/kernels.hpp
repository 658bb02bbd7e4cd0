#pragma once

// The kernels of trsm and trmm.

#include "runtime/forms.hpp"

namespace kiln::cuda::triangular {

Planner<LeftForms> plan_columns, plan_fragments, plan_tiles, plan_paired_tiles;
Starter<LeftForms> start_columns, start_fragments;

// For trsm alone.
inline constexpr std::string_view vector_kernel_name = "kiln::cuda::trsm_vector";
inline constexpr std::string_view chains_kernel_name = "kiln::cuda::trsm_chains";
Planner<LeftForms> plan_vector, plan_chains;
Starter<LeftForms> start_vector, start_chains;

// These go on to the transposed triangle, as a Cholesky solve does, in twice the memory.
Starter<LeftForms> start_vector_and_back, start_chains_and_back;

template <class T>
LeftForm<T> back_of(LeftForm<T> p) {
  p.a = transposed(p.a);
  p.upper = !p.upper;
  return p;
}

// b ← 0.
cudaError_t clear(Any<LeftForms> form, const Queue& queue);

// A chain is one matrix with `sets` times 16 of its right-hand sides.
struct Chains {
  int sets, resident;
  Index per_matrix;
  Index group;          // Those that run together.
  Index mailbox_bytes;  // Of each, for all but its last tile.
};

}  // namespace kiln::cuda::triangular

namespace kiln::cuda {

namespace sm80 {
Starter<LeftForms> start_triangular_tiles;
}
namespace sm90 {
Starter<LeftForms> start_triangular_tiles;
}
namespace sm100 {
Starter<LeftForms> start_triangular_tiles, start_paired_triangular_tiles;
}

}  // namespace kiln::cuda
