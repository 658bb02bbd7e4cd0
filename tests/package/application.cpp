#include <kiln/kiln.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double***> a("a", 100, 1, 1);
  const Kokkos::View<int*> info("info", 100);
  Kokkos::deep_copy(a, -1);
  kiln::cholesky(exec, a, info);
  return kiln::sum(exec, info) == 100 ? 0 : 1;
}
