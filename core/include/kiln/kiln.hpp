#pragma once

#include <kiln/cholesky.hpp>
#include <kiln/cholesky_logdet.hpp>
#include <kiln/cholesky_solve.hpp>
#include <kiln/gemm.hpp>
#include <kiln/gemv.hpp>
#include <kiln/half.hpp>
#include <kiln/in_kernel.hpp>
#include <kiln/mixed_batch.hpp>
#include <kiln/nvfp4.hpp>
#include <kiln/options.hpp>
#include <kiln/quantize.hpp>
#include <kiln/scan.hpp>
#include <kiln/self_check.hpp>
#include <kiln/sum.hpp>
#include <kiln/workspace.hpp>
