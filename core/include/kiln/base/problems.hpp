#pragma once

// What one call computes, free of Kokkos. The portable path and every backend take these structs.

#include <kiln/ops/cholesky/problem.hpp>
#include <kiln/ops/gemm/problem.hpp>
#include <kiln/ops/gemv/problem.hpp>
#include <kiln/ops/inverse/problem.hpp>
#include <kiln/ops/logdet/problem.hpp>
#include <kiln/ops/nvfp4_gemm/problem.hpp>
#include <kiln/ops/quantize/problem.hpp>
#include <kiln/ops/scan/problem.hpp>
#include <kiln/ops/segmented/problem.hpp>
#include <kiln/ops/solve/problem.hpp>
#include <kiln/ops/sum/problem.hpp>
#include <kiln/ops/syrk/problem.hpp>
#include <kiln/ops/triangular/problem.hpp>
#include <kiln/ops/update/problem.hpp>

namespace kiln::ops {

// Those that have a table in the CUDA backend. Its interface, its self-check and the tests that run
// on every target go through this list.
using OnEveryTarget =
    Join<List<Sum, Scan, Gemv, Gemm, Cholesky, Solve, Logdet, Update, Trsm, Trmm, Syrk, Inverse,
              BatchedGemm, SegmentedSum, SegmentedScan, Dot, Nvfp4Gemm, Quantize, FindGlobalScale>,
         Each<Complex, List<Sum, Scan, Gemm, Cholesky, Solve, Update, Trsm, Trmm, Syrk, Inverse,
                            BatchedGemm, SegmentedSum, SegmentedScan, Dot>>>;

template <class Problem, class Op, class... Rest>
auto find_operation(List<Op, Rest...> /*among*/) {
  if constexpr (Op::Problems::template find<Problem>() >= 0) {
    return Op{};
  } else if constexpr (sizeof...(Rest) > 0) {
    return find_operation<Problem>(List<Rest...>{});
  }
}

// The one of them that takes this problem, or void.
template <class Problem>
using OperationOf =
    decltype(find_operation<decltype(detail::canonical(std::declval<Problem>()))>(OnEveryTarget{}));

}  // namespace kiln::ops
