#include "kokkos/machine.hpp"

#ifdef KILN_HAS_KOKKOS_KERNELS
#include <KokkosBlas3_gemm.hpp>
#endif

namespace kiln::perf {
namespace {

using support::Exec;

struct Add {
  const float* x;
  KOKKOS_INLINE_FUNCTION void operator()(int i, float& sum) const { sum += x[i]; }
};

struct Accumulate {
  const float* x;
  float* y;
  KOKKOS_INLINE_FUNCTION void operator()(int i, float& sum, bool final) const {
    sum += x[i];
    if (final) y[i] = sum;
  }
};

// Both substitutions for one column, with column-major factors.
template <class T>
struct Substitute {
  const T* factors;
  T* sides;
  int n;
  KOKKOS_INLINE_FUNCTION void operator()(int matrix) const {
    const T* const l = factors + Index{matrix} * n * n;
    T* const x = sides + Index{matrix} * n;
    for (int i = 0; i < n; ++i) {
      T rest = x[i];
      for (int k = 0; k < i; ++k) rest -= l[k * n + i] * x[k];
      x[i] = rest / l[i * n + i];
    }
    for (int i = n - 1; i >= 0; --i) {
      T rest = x[i];
      for (int k = i + 1; k < n; ++k) rest -= l[i * n + k] * x[k];
      x[i] = rest / l[i * n + i];
    }
  }
};

}  // namespace

void add_kokkos_peers(Machine& machine, const Exec& exec) {
  const auto add = [&](const char* operation, const char* name, const Call& call) {
    machine.contenders.push_back(
        {operation, name, Role::kokkos, [call](const Workload&) { return call; }});
  };
  const auto range = [exec](Index n) {
    return Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec, 0, static_cast<int>(n));
  };
  add("sum", "kokkos", [range](const AnyProblem& any) {
    const Sum& p = std::get<Sum>(any);
    Kokkos::parallel_reduce("sum", range(p.x.size()), Add{p.x.data},
                            Kokkos::View<float, Exec, Kokkos::MemoryUnmanaged>(p.result));
  });
  add("scan", "kokkos", [range](const AnyProblem& any) {
    const Scan& p = std::get<Scan>(any);
    Kokkos::parallel_scan("scan", range(p.x.size()), Accumulate{p.x.data, p.y.data});
  });
  add("solve", "loops", [range](const AnyProblem& any) {
    visit_real<CholeskySolveProblem>(any, [&](const auto& p) {
      using T = std::remove_pointer_t<decltype(p.b.data)>;
      Kokkos::parallel_for("solve", range(p.l.extent[0]),
                           Substitute<T>{p.l.data, p.b.data, static_cast<int>(p.l.extent[1])});
    });
  });
  // Only there does Kokkos have a 16-bit half_t.
#if defined(KILN_HAS_KOKKOS_KERNELS) && defined(KOKKOS_ENABLE_CUDA)
  add("gemm", "kokkos-kernels", [exec](const AnyProblem& any) {
    using Half = Kokkos::Experimental::half_t;
    const auto view = [](const auto& matrix) {
      return Kokkos::View<Half**, Kokkos::LayoutRight, Exec, Kokkos::MemoryUnmanaged>(
          reinterpret_cast<Half*>(const_cast<half*>(matrix.data)), matrix.extent[0],
          matrix.extent[1]);
    };
    const Gemm& p = std::get<Gemm>(any);
    KokkosBlas::gemm(exec, "N", "T", Half(p.alpha), view(p.a), view(transposed(p.b)), Half(p.beta),
                     view(p.c));
  });
#endif
}

}  // namespace kiln::perf
