#include <Kokkos_Core.hpp>

#include "kokkos/machine.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "cuda/machine.hpp"
#endif

int main(int argc, char** argv) {
  using kiln::Path;
  using kiln::support::make_kokkos_target;
  namespace perf = kiln::perf;

  const Kokkos::ScopeGuard kokkos(argc, argv);
  const kiln::support::Instance shared;  // Every contender runs on its stream.
  const auto portable = make_kokkos_target(Path::portable, 0, shared.stream);
  const auto generic = make_kokkos_target(Path::generic, 0, shared.stream);
  return perf::run_suite(argc, argv, [&] {
#ifdef KOKKOS_ENABLE_CUDA
    auto machine = perf::make_cuda_machine(make_kokkos_target(Path::automatic, 0, shared.stream));
#else
    auto machine = perf::make_host_machine(make_kokkos_target(Path::automatic));
#endif
    perf::add_kokkos_peers(*machine, shared.exec);
    perf::add_batched_peers(*machine, shared.exec);
    perf::add_segmented_peers(*machine, shared.exec);
    perf::add_kalman_steps(*machine);
    perf::add_refined_solves(*machine, shared.exec);
    // On a host, `kiln` is the portable path already.
    if (machine->is_gpu()) {
      perf::add_kiln(*machine, *portable, "kiln-portable", perf::Role::portable);
      perf::add_kiln(*machine, *generic, "kiln-generic", perf::Role::generic,
                     {"cholesky", "solve", "trsm", "trmm", "inverse"});
    }
    return machine;
  });
}
