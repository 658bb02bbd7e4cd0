#pragma once

// The kernels of trsm, trmm and syrk take their operation's normal form, and scratch memory that
// the caller has borrowed. So the inverse can start them too.

#include "runtime/table.hpp"

namespace kiln::cuda {

using detail::LeftForm;
using detail::RankKForm;

struct LeftForms {
  using Problems = ops::Each<LeftForm, ops::Reals>;
};
struct RankKForms {
  using Problems = ops::Each<RankKForm, ops::Reals>;
};

// For a form that is not empty.
template <class Forms>
using Starter = cudaError_t(Any<Forms>, const Plan&, void* scratch, const Queue&);

// The orders that a lane's registers hold, and a warp's.
inline constexpr int largest_in_columns = 32;
inline constexpr int largest_in_fragments = 128;

// From this size on, a vendor's GEMM does most of the work of its trsm and its like.
inline constexpr Index smallest_for_a_vendor = 2048;

// For a kernel that works in fp64 whatever the type.
inline Plan if_fp64_serves(int element_bytes, const Device& device, const Plan& plan) {
  if (element_bytes == sizeof(double) || has_fast_fp64(device)) return plan;
  return Plan::decline("floats of an order above 32 need fast fp64 tensor cores");
}

}  // namespace kiln::cuda
