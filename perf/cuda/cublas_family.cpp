// cuBLAS's GEMM in floats and doubles, and its dot product. For trsm, trmm, syrk and herk, the
// fastest of cuBLAS's batched call, a loop over its single one, and a batched GEMM where that does
// the job. The default math mode does not use TF32.

#include "cuda/family.hpp"
#include "suite/measure.hpp"

namespace kiln::perf {
namespace {

using BlasHandle = std::shared_ptr<cublasContext>;
constexpr cublasSideMode_t left = CUBLAS_SIDE_LEFT;
constexpr cublasDiagType_t stored = CUBLAS_DIAG_NON_UNIT;
// A longer loop loses many times over, and would take seconds to say so.
constexpr Index longest_loop = 1024;

template <class T>
alignas(16) constexpr T zero = 0;
template <class T>
alignas(16) constexpr T one = 1;

void check_blas(cublasStatus_t status) { check_library(status, "cuBLAS"); }

BlasHandle make_handle(const Machine& machine) {
  BlasHandle handle = own(cublasCreate, cublasDestroy);
  check_blas(cublasSetStream(handle.get(), stream_of(machine)));
  return handle;
}

// c = a·op(b).
template <class T>
Call batched_gemm(const BlasHandle& handle, const Strided<const T, 3>& a,
                  const Strided<const T, 3>& b, cublasOperation_t op, const Strided<T, 3>& c) {
  return [=](const AnyProblem& /*same*/) {
    const auto [batch, m, n] = c.extent;
    check_blas(for_type<T>(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64,
                           cublasCgemmStridedBatched_64, cublasZgemmStridedBatched_64)(
        handle.get(), CUBLAS_OP_N, op, m, n, a.extent[2], &one<T>, a.data, m, a.stride[0], b.data,
        b.extent[1], b.stride[0], &zero<T>, c.data, m, c.stride[0], batch));
  };
}

// Out of place they read the workload's pristine b. The triangles have zeros above.
template <class T>
std::vector<Call> candidates(const Machine& machine, const Workload& workload,
                             const TrmmProblem<T>& p) {
  const BlasHandle handle = make_handle(machine);
  Strided<const T, 3> given = p.b;
  given.data = static_cast<const T*>(workload.pristine);
  std::vector<Call> calls;
  if (p.b.extent[0] > 1) calls.push_back(batched_gemm(handle, p.a, given, CUBLAS_OP_N, p.b));
  if (p.b.extent[0] > longest_loop) return calls;
  for (const bool in_place : {false, true}) {
    const Strided<const T, 3> from = in_place ? Strided<const T, 3>(p.b) : given;
    calls.emplace_back([=](const AnyProblem& /*same*/) {
      const auto [batch, n, columns] = p.b.extent;
      for (Index at = 0; at < batch; ++at) {
        check_blas(for_type<T>(cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64)(
            handle.get(), left, lower, CUBLAS_OP_N, stored, n, columns, &one<T>,
            slice(p.a, at).data, n, slice(from, at).data, n, slice(p.b, at).data, n));
      }
    });
  }
  return calls;
}

template <class T>
std::vector<Call> candidates(const Machine& machine, const Workload& /*workload*/,
                             const SyrkProblem<T>& p) {
  const BlasHandle handle = make_handle(machine);
  std::vector<Call> calls;
  if (p.c.extent[0] > 1) calls.push_back(batched_gemm(handle, p.a, p.a, CUBLAS_OP_C, p.c));
  if (p.c.extent[0] > longest_loop) return calls;
  calls.emplace_back([=](const AnyProblem& /*same*/) {
    const auto [batch, n, k] = p.a.extent;
    for (Index at = 0; at < batch; ++at) {
      check_blas(for_type<T>(cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64)(
          handle.get(), lower, CUBLAS_OP_N, n, k, &one<Real<T>>, slice(p.a, at).data, n,
          &zero<Real<T>>, slice(p.c, at).data, n));
    }
  });
  return calls;
}

template <class T>
std::vector<Call> candidates(const Machine& machine, const Workload& /*workload*/,
                             const TrsmProblem<T>& p) {
  return cublas_sweeps(machine, CholeskySolveProblem<T>{p.a, p.b, p.triangle, {}, Sweeps::forward});
}

// With a workspace of its own, so that a graph of it allocates nothing.
Call dot(const Machine& machine) {
  constexpr std::size_t workspace_bytes = 1 << 20;
  const BlasHandle handle = make_handle(machine);
  const auto workspace = support::allocate_on_gpu(workspace_bytes);
  check_blas(cublasSetWorkspace(handle.get(), workspace.get(), workspace_bytes));
  check_blas(cublasSetPointerMode(handle.get(), CUBLAS_POINTER_MODE_DEVICE));
  return [handle, workspace](const AnyProblem& any) {
    const Dot& p = std::get<Dot>(any);
    check_blas(cublasSdot_64(handle.get(), p.x.size(), p.x.data, 1, p.y.data, 1, p.results.data));
  };
}

template <template <class> class Problem>
void add_peer(Machine& machine, const char* operation) {
  const auto prepare = [&machine](const Workload& workload) {
    return fastest(machine, workload,
                   visit_real_or_complex<Problem>(workload.sets[0], [&](const auto& p) {
                     return candidates(machine, workload, p);
                   }));
  };
  machine.contenders.push_back({operation, "cublas", Role::vendor, prepare});
}

}  // namespace

template <class T>
std::vector<Call> cublas_sweeps(const Machine& machine, const CholeskySolveProblem<T>& p) {
  const BlasHandle handle = make_handle(machine);
  const Index batch = p.b.extent[0];
  const Index n = p.b.extent[1];
  const Index columns = p.b.extent[2];
  std::vector<cublasOperation_t> ways = {CUBLAS_OP_N};
  if (p.sweeps == Sweeps::both) ways.push_back(CUBLAS_OP_T);
  std::vector<Call> calls;
  if (batch <= longest_loop) {
    calls.emplace_back([=](const AnyProblem& /*same*/) {
      for (Index at = 0; at < batch; ++at) {
        for (const cublasOperation_t op : ways) {
          check_blas(for_type<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64)(
              handle.get(), left, lower, op, stored, n, columns, &one<T>, slice(p.l, at).data, n,
              slice(p.b, at).data, n));
        }
      }
    });
  }
  if (batch > 1 || n <= 4096) {
    calls.emplace_back([=, l = addresses_of(machine.target(), p.l),
                        b = addresses_of(machine.target(), p.b)](const AnyProblem& /*same*/) {
      for (const cublasOperation_t op : ways) {
        check_blas(for_type<T>(cublasStrsmBatched_64, cublasDtrsmBatched_64, cublasCtrsmBatched_64,
                               cublasZtrsmBatched_64)(handle.get(), left, lower, op, stored, n,
                                                      columns, &one<T>, l.data(), n, b.data(), n,
                                                      batch));
      }
    });
  }
  return calls;
}

template std::vector<Call> cublas_sweeps(const Machine&, const CholeskySolveProblem<float>&);
template std::vector<Call> cublas_sweeps(const Machine&, const CholeskySolveProblem<double>&);

void add_cublas_family(Machine& machine) {
  add_peer<TrsmProblem>(machine, "trsm");
  add_peer<TrmmProblem>(machine, "trmm");
  add_peer<SyrkProblem>(machine, "syrk");
  add_peer<SyrkProblem>(machine, "herk");
  const auto gemm = [&machine](const Workload& workload) {
    return visit_real_gemm(workload.sets[0], [&](const auto& p) {
      return batched_gemm(make_handle(machine), p.a, p.b, CUBLAS_OP_N, p.c);
    });
  };
  machine.contenders.push_back({real_gemm_peers, "cublas", Role::vendor, gemm});
  machine.contenders.push_back({"dot", "cublas", Role::vendor,
                                [&machine](const Workload& /*any*/) { return dot(machine); }});
}

}  // namespace kiln::perf
