// The faster of cuSOLVER's batched call and a loop over its single one. The solve and the inverse
// also try two calls of cuBLAS's trsm.

#include <cusolverDn.h>

#include "cuda/family.hpp"
#include "suite/measure.hpp"

namespace kiln::perf {
namespace {

using Handle = std::shared_ptr<cusolverDnContext>;

void check(cusolverStatus_t status) { check_library(status, "cuSOLVER"); }

template <class T>
Call looped(const Handle& handle, const CholeskyProblem<T>& p) {
  const cudaDataType type = support::for_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  const Index n = p.l.extent[1];
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(handle.get(), nullptr, lower, n, type, p.l.data, n, type,
                                    &device_bytes, &host_bytes));
  return [=, device = support::allocate_on_gpu(device_bytes),
          host = std::vector<char>(host_bytes)](const AnyProblem& /*same*/) mutable {
    for (Index b = 0; b < p.info.size(); ++b) {
      check(cusolverDnXpotrf(handle.get(), nullptr, lower, n, type, slice(p.l, b).data, n, type,
                             device.get(), device_bytes, host.data(), host_bytes, &p.info(b)));
    }
  };
}

template <class T>
Call batched(const Handle& handle, const Target& target, const CholeskyProblem<T>& p) {
  const auto batch = static_cast<int>(p.info.size());
  const auto n = static_cast<int>(p.l.extent[1]);
  const auto matrices = addresses_of(target, p.l);
  return [=](const AnyProblem& /*same*/) {
    check(for_type<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                      cusolverDnZpotrfBatched)(handle.get(), lower, n, matrices.data(), n,
                                               p.info.data, batch));
  };
}

template <class T>
Call looped_solve(const Handle& handle, const Target& target, const CholeskySolveProblem<T>& p) {
  constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;
  return [=, info = support::Buffer<int>(target, 1)](const AnyProblem& /*same*/) {
    const Index n = p.l.extent[1];
    for (Index b = 0; b < p.l.extent[0]; ++b) {
      check(cusolverDnXpotrs(handle.get(), nullptr, lower, n, p.b.extent[2], type,
                             slice(p.l, b).data, n, type, slice(p.b, b).data, n, info.data()));
    }
  };
}

// It takes one right-hand side, so it is called for each.
template <class T>
Call batched_solve(const Handle& handle, const Target& target, const CholeskySolveProblem<T>& p) {
  const auto batch = static_cast<int>(p.l.extent[0]);
  const auto n = static_cast<int>(p.l.extent[1]);
  std::vector<support::Buffer<T*>> columns;
  columns.reserve(p.b.extent[2]);
  for (Index j = 0; j < p.b.extent[2]; ++j)
    columns.push_back(addresses_of(target, block(p.b, 0, j, n, 1)));
  return [=, l = addresses_of(target, p.l),
          info = support::Buffer<int>(target, 1)](const AnyProblem& /*same*/) {
    for (const auto& b : columns) {
      check(for_type<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched)(
          handle.get(), lower, n, 1, l.data(), n, b.data(), n, info.data(), batch));
    }
  };
}

// potri works in place, on the copy of the factor that the output starts as.
template <class T>
std::vector<Call> inverses(const Handle& handle, const Machine& machine,
                           const CholeskyInverseProblem<T>& p) {
  std::vector<Call> calls;
  for (const Call& sweeps : cublas_sweeps(machine, CholeskySolveProblem<T>{p.l, p.inverse})) {
    calls.emplace_back([=, stream = stream_of(machine)](const AnyProblem& same) {
      write_identities(p.inverse, stream);
      sweeps(same);
    });
  }
  if (p.l.extent[0] > 64) return calls;
  const auto n = static_cast<int>(p.l.extent[1]);
  int size = 0;
  check(for_type<T>(cusolverDnSpotri_bufferSize, cusolverDnDpotri_bufferSize)(
      handle.get(), lower, n, p.inverse.data, n, &size));
  calls.emplace_back(
      [=, work = support::Buffer<T>(machine.target(), size),
       info = support::Buffer<int>(machine.target(), 1)](const AnyProblem& /*same*/) {
        for (Index b = 0; b < p.l.extent[0]; ++b) {
          check(for_type<T>(cusolverDnSpotri, cusolverDnDpotri)(
              handle.get(), lower, n, slice(p.inverse, b).data, n, work.data(), size, info.data()));
        }
      });
  return calls;
}

}  // namespace

void add_cusolver(Machine& machine) {
  const Handle handle = own(cusolverDnCreate, cusolverDnDestroy);
  check(cusolverDnSetStream(handle.get(), stream_of(machine)));
  const auto prepare = [&machine, handle](const Workload& workload) {
    return visit_real_or_complex<CholeskyProblem>(workload.sets[0], [&](const auto& p) {
      // Each is left out only where it loses many times over, and would take seconds to say so.
      std::vector<Call> calls;
      if (p.info.size() <= 1024) calls.push_back(looped(handle, p));
      if (p.info.size() > 1 || p.l.extent[1] <= 4096)
        calls.push_back(batched(handle, machine.target(), p));
      return fastest(machine, workload, calls);
    });
  };
  machine.contenders.push_back({"cholesky", "cusolver", Role::vendor, prepare});

  const auto prepare_solve = [&machine, handle](const Workload& workload) {
    return visit_real<CholeskySolveProblem>(workload.sets[0], [&](const auto& p) {
      std::vector<Call> calls = cublas_sweeps(machine, p);
      if (p.l.extent[0] <= 1024) calls.push_back(looped_solve(handle, machine.target(), p));
      if (p.l.extent[0] > 1 && p.b.extent[2] <= 32)
        calls.push_back(batched_solve(handle, machine.target(), p));
      return fastest(machine, workload, calls);
    });
  };
  machine.contenders.push_back({"solve", "cusolver", Role::vendor, prepare_solve});

  const auto prepare_both = [&machine, handle](const Workload& workload) -> Call {
    return [factor = looped(handle, std::get<CholeskyProblem<double>>(workload.sets[0])),
            solve = looped_solve(handle, machine.target(),
                                 std::get<CholeskySolveProblem<double>>(*workload.then))](
               const AnyProblem& same) {
      factor(same);
      solve(same);
    };
  };
  machine.contenders.push_back({"refined", "cusolver", Role::vendor, prepare_both});

  const auto prepare_inverse = [&machine, handle](const Workload& workload) {
    return visit_real<CholeskyInverseProblem>(workload.sets[0], [&](const auto& p) {
      return fastest(machine, workload, inverses(handle, machine, p));
    });
  };
  machine.contenders.push_back({"inverse", "cusolver", Role::vendor, prepare_inverse});
}

}  // namespace kiln::perf
