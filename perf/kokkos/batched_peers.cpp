// Batches of products as a Kokkos application writes them: with Kokkos Kernels on a GPU, and as
// plain loops on a host. Every matrix is column-major.

#include "kokkos/machine.hpp"
#include "suite/measure.hpp"

#if defined(KILN_HAS_KOKKOS_KERNELS) && defined(KOKKOS_ENABLE_CUDA)
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_HostLevel_Gemm.hpp>
#include <KokkosBlas3_gemm.hpp>
#endif

namespace kiln::perf {
namespace {

using support::Exec;

#if defined(KILN_HAS_KOKKOS_KERNELS) && defined(KOKKOS_ENABLE_CUDA)
constexpr const char* name = "kokkos-kernels";

namespace kb = KokkosBatched;
using AsItIs = kb::Trans::NoTranspose;

template <class T>
struct Matrices {
  using View = Kokkos::View<T***, Kokkos::LayoutLeft, Exec, Kokkos::MemoryUnmanaged>;
  View a, b, c;

  explicit Matrices(const BatchedGemmProblem<T, T>& p)
      : a(const_cast<T*>(p.a.data), p.m(), p.k(), p.batch()),
        b(const_cast<T*>(p.b.data), p.k(), p.n(), p.batch()),
        c(p.c.data, p.m(), p.n(), p.batch()) {}

  static KOKKOS_INLINE_FUNCTION auto of(const View& all, int matrix) {
    return Kokkos::subview(all, Kokkos::ALL, Kokkos::ALL, matrix);
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    const int at = member.league_rank();
    kb::TeamVectorGemm<Member, AsItIs, AsItIs, kb::Algo::Gemm::Unblocked>::invoke(
        member, T{1}, of(a, at), of(b, at), T{0}, of(c, at));
  }
};

// The fastest of TeamVectorGemm on teams of several shapes, and of BatchedGemm, which runs on the
// default instance and so is fenced. A single product goes to KokkosBlas::gemm.
template <class T>
std::vector<Call> candidates(const Exec& exec, const BatchedGemmProblem<T, T>& p) {
  const Matrices<T> all(p);
  if (p.batch() == 1) {
    return {[=](const AnyProblem& /*same*/) {
      KokkosBlas::gemm(exec, "N", "N", T{1}, all.of(all.a, 0), all.of(all.b, 0), T{0},
                       all.of(all.c, 0));
    }};
  }
  std::vector<Call> calls;
  for (const auto& shape :
       {std::pair{16, 2}, std::pair{8, 8}, std::pair{32, 4}, std::pair{128, 2}}) {
    calls.emplace_back([=](const AnyProblem& /*same*/) {
      Kokkos::parallel_for(
          "gemm", Kokkos::TeamPolicy<Exec>(exec, p.batch(), shape.first, shape.second), all);
    });
  }
  if (p.m() != p.n() || p.n() != p.k()) return calls;
  calls.emplace_back([=](const AnyProblem& /*same*/) {
    kb::BatchedGemmHandle handle(kb::BaseHeuristicAlgos::SQUARE);
    exec.fence();
    kb::BatchedGemm<AsItIs, AsItIs, kb::BatchLayout::Right>(&handle, T{1}, all.a, all.b, T{0},
                                                            all.c);
    Exec().fence();
  });
  return calls;
}

#elif !defined(KOKKOS_ENABLE_CUDA)
constexpr const char* name = "loops";

// The vectors that -march=native would give, in a program that may be moved to another machine.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define KILN_NATIVE __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define KILN_NATIVE
#endif

template <class T>
KILN_NATIVE void by_dots(const T* __restrict a, const T* __restrict b, T* __restrict c, int m,
                         int n, int k) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      T sum = 0;
      for (int l = 0; l < k; ++l) sum += a[l * m + i] * b[j * k + l];
      c[j * m + i] = sum;
    }
  }
}

template <class T>
KILN_NATIVE void by_columns(const T* __restrict a, const T* __restrict b, T* __restrict c, int m,
                            int n, int k) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) c[j * m + i] = a[i] * b[j * k];
    for (int l = 1; l < k; ++l) {
      for (int i = 0; i < m; ++i) c[j * m + i] += a[l * m + i] * b[j * k + l];
    }
  }
}

template <class T>
std::vector<Call> candidates(const Exec& /*exec*/, const BatchedGemmProblem<T, T>& p) {
  const auto threaded = [p](auto multiply) -> Call {
    return [=](const AnyProblem& /*same*/) {
      in_parallel(p.batch(), [&](Index at) {
        multiply(&p.a(at, 0, 0), &p.b(at, 0, 0), &p.c(at, 0, 0), static_cast<int>(p.m()),
                 static_cast<int>(p.n()), static_cast<int>(p.k()));
      });
    };
  };
  return {threaded(by_dots<T>), threaded(by_columns<T>)};
}
#endif

}  // namespace

void add_batched_peers([[maybe_unused]] Machine& machine, [[maybe_unused]] const Exec& exec) {
#if defined(KILN_HAS_KOKKOS_KERNELS) || !defined(KOKKOS_ENABLE_CUDA)
  const auto prepare = [&machine, exec](const Workload& workload) {
    return fastest(machine, workload, visit_real_gemm(workload.sets[0], [&](const auto& p) {
                     return candidates(exec, p);
                   }));
  };
  machine.contenders.push_back({real_gemm_peers, name, Role::kokkos, prepare});
#endif
}

}  // namespace kiln::perf
