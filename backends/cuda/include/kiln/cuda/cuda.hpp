#pragma once

// The plain CUDA interface: `kiln::cuda::launch(problem, stream)`, with no Kokkos.

#include <kiln/cuda/cholesky.hpp>
#include <kiln/cuda/cholesky_logdet.hpp>
#include <kiln/cuda/cholesky_solve.hpp>
#include <kiln/cuda/gemm.hpp>
#include <kiln/cuda/gemv.hpp>
#include <kiln/cuda/scan.hpp>
#include <kiln/cuda/self_check.hpp>
#include <kiln/cuda/sum.hpp>
#include <kiln/cuda/update.hpp>
