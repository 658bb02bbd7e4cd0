#pragma once

// What the peers of Cholesky's family share. All take column-major lower triangles.

#include <cublas_v2.h>

#include "cuda/machine.hpp"
#include "support/lapack.hpp"

namespace kiln::perf {

// Of a library's functions for float, double and perhaps their complex types, the one for T.
template <class T, class... Functions>
auto for_type(Functions... functions) {
  return taking_complex(support::for_type<T>(functions...));
}

inline constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

template <class U>
auto addresses_of(const Target& target, const Strided<U, 3>& matrices) {
  using Address = std::remove_const_t<U>*;
  std::vector<Address> addresses(matrices.extent[0]);
  for (Index b = 0; b < matrices.extent[0]; ++b)
    addresses[b] = const_cast<Address>(slice(matrices, b).data);
  support::Buffer<Address> on_device(target, matrices.extent[0]);
  on_device.write(0, addresses);
  return on_device;
}

// The ways in which cuBLAS solves with L and then Lᵀ, or with only the first.
template <class T>
std::vector<Call> cublas_sweeps(const Machine& machine, const CholeskySolveProblem<T>& p);

// Queues the writing of an identity to each matrix, which are dense.
template <class T>
void write_identities(const Strided<T, 3>& matrices, cudaStream_t stream);

}  // namespace kiln::perf
