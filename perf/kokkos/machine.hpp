#pragma once

#include "suite/workload.hpp"
#include "support/kokkos_instance.hpp"

namespace kiln::perf {

template <class Body>
void in_parallel(Index count, const Body& body) {
  using Range = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::IndexType<Index>>;
  Kokkos::parallel_for("perf", Range(0, count), body);
}

// A host's BLAS and LAPACK. The description is empty unless they are OpenBLAS.
void add_blas_peers(Machine& machine);
std::string blas_description();

// With Kiln, the BLAS and LAPACK, and the limits as contenders.
std::unique_ptr<Machine> make_host_machine(std::unique_ptr<Target> target);

// What a Kokkos application would write without Kiln.
void add_kokkos_peers(Machine& machine, const support::Exec& exec);
void add_batched_peers(Machine& machine, const support::Exec& exec);
void add_segmented_peers(Machine& machine, const support::Exec& exec);

// Kiln's and its peer's.
void add_kalman_steps(Machine& machine);

// Kiln's two ways to solve in double.
void add_refined_solves(Machine& machine, const support::Exec& exec);

}  // namespace kiln::perf
