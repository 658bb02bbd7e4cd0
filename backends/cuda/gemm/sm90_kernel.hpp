#pragma once

#include "gemm/arguments.hpp"

namespace kiln::cuda::sm90 {

using namespace gemm;

static_assert(slab_rows == square_rows);

using GemmKernel = void (*)(GemmArguments);

template <class In>
GemmKernel gemm_kernel_for(int config);

}  // namespace kiln::cuda::sm90
