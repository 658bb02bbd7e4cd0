#pragma once

#include "runtime/trials.hpp"

namespace kiln::cuda::check {

// Those of the batched GEMM's kernels, for the rows that give them a single product.
void try_real_gemms(Trials& trials);

}  // namespace kiln::cuda::check
