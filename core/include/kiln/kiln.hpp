#pragma once

#include <kiln/cholesky.hpp>
#include <kiln/gemm.hpp>
#include <kiln/gemv.hpp>
#include <kiln/half.hpp>
#include <kiln/nvfp4.hpp>
#include <kiln/options.hpp>
#include <kiln/quantize.hpp>
#include <kiln/scan.hpp>
#include <kiln/self_check.hpp>
#include <kiln/sum.hpp>
#include <kiln/workspace.hpp>
