// The fastest of cuBLASLt's heuristic candidates, or for an isolated call the first.

#include <cublasLt.h>

#include "cuda/machine.hpp"
#include "suite/measure.hpp"

namespace kiln::perf {
namespace {

constexpr std::size_t workspace_bytes = std::size_t{64} << 20;
constexpr int most_candidates = 16;

void check(cublasStatus_t status) { check_library(status, "cuBLASLt"); }

// To cuBLAS, a row-major matrix is the transpose of a column-major one.
template <class T>
bool is_transposed(const Strided<T, 2>& matrix) {
  return matrix.stride[0] != 1;
}

template <class T>
auto layout_of(const Strided<T, 2>& matrix) {
  const Strided<T, 2> stored = is_transposed(matrix) ? transposed(matrix) : matrix;
  return own(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy,
             std::is_same_v<const T, const half> ? CUDA_R_16F : CUDA_R_16BF, stored.extent[0],
             stored.extent[1], stored.stride[1]);
}

// The same product with a column-major c.
template <class T>
GemmProblem<T, T> for_cublas(const GemmProblem<T, T>& p) {
  if (!is_transposed(p.c)) return p;
  return {transposed(p.b), transposed(p.a), transposed(p.c), p.alpha, p.beta};
}

template <class T>
std::vector<Call> candidates(const std::shared_ptr<cublasLtContext>& handle,
                             const GemmProblem<T, T>& shape, int wanted, cudaStream_t stream) {
  const auto a = layout_of(shape.a);
  const auto b = layout_of(shape.b);
  const auto c = layout_of(shape.c);
  const auto product =
      own(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto orient = [&](cublasLtMatmulDescAttributes_t attribute, bool transposes) {
    const cublasOperation_t mode = transposes ? CUBLAS_OP_T : CUBLAS_OP_N;
    check(cublasLtMatmulDescSetAttribute(product.get(), attribute, &mode, sizeof(mode)));
  };
  orient(CUBLASLT_MATMUL_DESC_TRANSA, is_transposed(shape.a));
  orient(CUBLASLT_MATMUL_DESC_TRANSB, is_transposed(shape.b));
  const auto preference = own(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                             CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &workspace_bytes, sizeof(workspace_bytes)));
  std::vector<cublasLtMatmulHeuristicResult_t> found(wanted);
  int count = 0;
  check(cublasLtMatmulAlgoGetHeuristic(handle.get(), product.get(), a.get(), b.get(), c.get(),
                                       c.get(), preference.get(), wanted, found.data(), &count));
  found.resize(count);

  const auto workspace = support::allocate_on_gpu(workspace_bytes);
  std::vector<Call> calls;
  calls.reserve(found.size());
  for (const auto& candidate : found) {
    calls.emplace_back([=](const AnyProblem& any) {
      const auto p = for_cublas(std::get<GemmProblem<T, T>>(any));
      check(cublasLtMatmul(handle.get(), product.get(), &p.alpha, p.a.data, a.get(), p.b.data,
                           b.get(), &p.beta, p.c.data, c.get(), p.c.data, c.get(), &candidate.algo,
                           workspace.get(), workspace_bytes, stream));
    });
  }
  return calls;
}

}  // namespace

void add_cublas(Machine& machine) {
  const auto prepare = [&machine,
                        handle = own(cublasLtCreate, cublasLtDestroy)](const Workload& workload) {
    return fastest(machine, workload, visit_gemm(workload.sets[0], [&](const auto& p) {
                     return candidates(handle, for_cublas(p),
                                       workload.isolated ? 1 : most_candidates, stream_of(machine));
                   }));
  };
  machine.contenders.push_back({"gemm", "cublas", Role::vendor, prepare});
  machine.contenders.push_back(
      {nvfp4_gemm_peers, "cublas", Role::vendor,
       [prepare](const Workload& workload) { return on_unquantized(workload, prepare); }, false});
}

}  // namespace kiln::perf
