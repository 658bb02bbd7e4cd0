// The fastest of cuBLASLt's heuristic candidates.

#include <cublasLt.h>

#include "cuda/machine.hpp"
#include "suite/measure.hpp"

namespace kiln::perf {
namespace {

constexpr std::size_t workspace_bytes = std::size_t{64} << 20;
constexpr int most_candidates = 16;

void check(cublasStatus_t status) { check_library(status, "cuBLASLt"); }

auto column_major(Index rows, Index columns) {
  return own(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, CUDA_R_16F, rows, columns,
             rows);
}

// Seen as column-major, the problem is cᵀ(n, m) = b(k, n)ᵀ · a(k, m).
std::vector<Call> candidates(const std::shared_ptr<cublasLtContext>& handle, const Gemm& shape,
                             cudaStream_t stream) {
  const auto [m, n] = shape.c.extent;
  const Index k = shape.a.extent[1];
  const auto a = column_major(k, m);
  const auto b = column_major(k, n);
  const auto c = column_major(n, m);
  const auto product =
      own(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const cublasOperation_t transpose = CUBLAS_OP_T;
  check(cublasLtMatmulDescSetAttribute(product.get(), CUBLASLT_MATMUL_DESC_TRANSA, &transpose,
                                       sizeof(transpose)));
  const auto preference = own(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                             CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &workspace_bytes, sizeof(workspace_bytes)));
  std::vector<cublasLtMatmulHeuristicResult_t> found(most_candidates);
  int count = 0;
  check(cublasLtMatmulAlgoGetHeuristic(handle.get(), product.get(), b.get(), a.get(), c.get(),
                                       c.get(), preference.get(), most_candidates, found.data(),
                                       &count));
  found.resize(count);

  const auto workspace = support::allocate_on_gpu(workspace_bytes);
  std::vector<Call> calls;
  calls.reserve(found.size());
  for (const auto& candidate : found) {
    calls.emplace_back([=](const AnyProblem& any) {
      const Gemm& p = std::get<Gemm>(any);
      check(cublasLtMatmul(handle.get(), product.get(), &p.alpha, p.b.data, b.get(), p.a.data,
                           a.get(), &p.beta, p.c.data, c.get(), p.c.data, c.get(), &candidate.algo,
                           workspace.get(), workspace_bytes, stream));
    });
  }
  return calls;
}

}  // namespace

void add_cublas(Machine& machine) {
  const auto prepare = [&machine,
                        handle = own(cublasLtCreate, cublasLtDestroy)](const Workload& workload) {
    return fastest(machine, workload,
                   candidates(handle, std::get<Gemm>(workload.sets[0]), stream_of(machine)));
  };
  machine.contenders.push_back({"gemm", "cublas", Role::vendor, prepare});
}

}  // namespace kiln::perf
