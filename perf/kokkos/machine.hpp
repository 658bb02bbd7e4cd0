#pragma once

#include "suite/workload.hpp"
#include "support/kokkos_instance.hpp"

namespace kiln::perf {

// With Kiln, the BLAS and LAPACK, and the limits as contenders.
std::unique_ptr<Machine> make_host_machine(std::unique_ptr<Target> target);

// What a Kokkos application would write without Kiln.
void add_kokkos_peers(Machine& machine, const support::Exec& exec);

}  // namespace kiln::perf
