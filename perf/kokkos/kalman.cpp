// One step of examples/kalman_filter.hpp, beside the same step written with KokkosBatched.

#include "../../examples/kalman_filter.hpp"
#include "kokkos/machine.hpp"
#include "suite/measure.hpp"
#include "suite/shapes.hpp"

#ifdef KILN_HAS_KOKKOS_KERNELS
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Serial_Impl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Serial_Impl.hpp>
#include <KokkosBatched_Trsm_Decl.hpp>
#include <KokkosBatched_Trsm_Serial_Impl.hpp>
#endif

namespace kiln::perf {
namespace {

using kalman::Filters;
using kalman::observations;
using kalman::states;
using support::Exec;

constexpr const char* contest = "kalman step";

Filters& filters_of(const Workload& workload) {
  return *static_cast<Filters*>(workload.memory[0].get());
}

Exec instance_of(const Machine& machine) {
  return support::Instance(machine.target().cuda_stream()).exec;
}

Workload kalman_workload(const Machine& machine, int count) {
  Workload w;
  const auto filters = std::make_shared<Filters>(count);
  Kokkos::fence();
  w.memory = {filters};
  w.sets.resize(1);
  w.amount = static_cast<double>(2 * filters->p.size() * sizeof(double));
  w.one_by_one = true;
  w.reset = [exec = instance_of(machine), filters] {
    kalman::start(exec, *filters);
    kalman::take_readings(exec, *filters, 0);
  };
  w.judge = [filters](Role /*any*/) {
    const double error = kalman::largest_error(*filters, 1);
    return Outcome{error, error < 1e-12};
  };
  return w;
}

#ifdef KILN_HAS_KOKKOS_KERNELS
namespace kb = KokkosBatched;

// One kernel, with a thread for each filter and its temporaries on the stack. KokkosBatched has no
// dense Cholesky, so S = L·U, and P ← P − (U⁻ᵀ·H·P)ᵀ·L⁻¹·H·P.
template <class Algorithm>
struct FusedStep {
  using N = kb::Trans::NoTranspose;
  using T = kb::Trans::Transpose;
  template <class OpA, class OpB>
  using Gemm = kb::SerialGemm<OpA, OpB, Algorithm>;
  template <class Triangle, class Op, class Diagonal>
  using Trsm = kb::SerialTrsm<kb::Side::Left, Triangle, Op, Diagonal, kb::Algo::Trsm::Unblocked>;
  template <int Rows, int Columns>
  using Local =
      Kokkos::View<double[Rows][Columns], Kokkos::LayoutRight, Exec, Kokkos::MemoryUnmanaged>;
  using Shared = Kokkos::View<double**, Exec, Kokkos::MemoryUnmanaged>;
  using Each = Kokkos::View<double***, Exec, Kokkos::MemoryUnmanaged>;

  Shared f, g, h, c;
  Each all_x, all_p, all_z;
  double* surprise;

  KOKKOS_INLINE_FUNCTION void operator()(int filter) const {
    const auto x = Kokkos::subview(all_x, filter, Kokkos::ALL, Kokkos::ALL);
    const auto p = Kokkos::subview(all_p, filter, Kokkos::ALL, Kokkos::ALL);
    const auto z = Kokkos::subview(all_z, filter, Kokkos::ALL, Kokkos::ALL);
    double large[states * states], small[observations * observations], column[states];
    const Local<states, states> fp(large);
    const Local<observations, states> w(large), v(large + observations * states);
    const Local<observations, observations> s(small);
    const Local<states, 1> next(column);

    Gemm<N, N>::invoke(1.0, f, x, 0.0, next);
    for (int i = 0; i < states; ++i) x(i, 0) = next(i, 0);
    Gemm<N, N>::invoke(1.0, f, p, 0.0, fp);
    Gemm<N, T>::invoke(1.0, g, g, 0.0, p);
    Gemm<N, T>::invoke(1.0, fp, f, 1.0, p);
    Gemm<N, N>::invoke(1.0, h, p, 0.0, w);
    Gemm<N, T>::invoke(1.0, c, c, 0.0, s);
    Gemm<N, T>::invoke(1.0, w, h, 1.0, s);
    kb::SerialLU<kb::Algo::LU::Unblocked>::invoke(s);
    Gemm<N, N>::invoke(-1.0, h, x, 1.0, z);
    Trsm<kb::Uplo::Lower, N, kb::Diag::Unit>::invoke(1.0, s, z);
    Trsm<kb::Uplo::Lower, N, kb::Diag::Unit>::invoke(1.0, s, w);
    // S is symmetric, so Uᵀ is L times U's diagonal.
    surprise[filter] = 0;
    for (int i = 0; i < observations; ++i) {
      const double reciprocal = 1 / s(i, i);
      for (int j = 0; j < states; ++j) v(i, j) = reciprocal * w(i, j);
      surprise[filter] += reciprocal * z(i, 0) * z(i, 0);
    }
    Gemm<T, N>::invoke(1.0, v, z, 1.0, x);
    Gemm<T, N>::invoke(-1.0, v, w, 1.0, p);
  }
};

template <class Algorithm>
Call fused_step(const Exec& exec, const Filters& k) {
  return [exec, &k](const AnyProblem& /*none*/) {
    Kokkos::parallel_for(
        "kalman", Kokkos::RangePolicy<Exec>(exec, 0, k.count),
        FusedStep<Algorithm>{k.f, k.g, k.h, k.c, k.x, k.p, k.z, k.surprise.data()});
  };
}
#endif

const Operation kalman_operation("kalman", 70, [](Lister& list) {
  const int count = list.quick ? 2000 : 100000;
  list.shapes.push_back({"kalman", "f64", joined({count, states, observations}), "main",
                         [=](const Machine& on) { return kalman_workload(on, count); }});
  list.shapes.back().peers = contest;
  list.shapes.back().is_one_problem = false;
});

}  // namespace

void add_kalman_steps(Machine& machine) {
  const Exec exec = instance_of(machine);
  machine.contenders.push_back(
      {contest, "kiln", Role::kiln, [exec](const Workload& workload) -> Call {
         return [exec, &filters = filters_of(workload),
                 workspace = std::make_shared<Workspace>()](const AnyProblem& /*none*/) {
           kalman::step(exec, filters, Options{workspace.get()});
         };
       }});
#ifdef KILN_HAS_KOKKOS_KERNELS
  machine.contenders.push_back(
      {contest, "kokkos-kernels", Role::kokkos, [exec, &machine](const Workload& workload) {
         return fastest(machine, workload,
                        {fused_step<kb::Algo::Gemm::Blocked>(exec, filters_of(workload)),
                         fused_step<kb::Algo::Gemm::Unblocked>(exec, filters_of(workload))});
       }});
#endif
}

}  // namespace kiln::perf
