#pragma once

// Matrices, residuals and a rival factor, all made on the GPU by cuBLAS and cuSOLVER, for orders at
// which the host's references take minutes. Matrices are row-major in device memory. Every function
// waits for its result.

#include "support/families.hpp"

namespace kiln::support::oracle {

// As the host's `make_matrix`, but for rounding.
template <class T>
void make_matrix(T* a, Family family, Index n, std::uint64_t seed);

// As the host's `residual`. Only the lower triangle of l is read.
template <class T>
double residual(const T* a, const T* l, Index n);

// The residual of cuSOLVER's factor, which overwrites `spare`. NaN if it breaks down.
template <class T>
double cusolver_residual(const T* a, T* spare, Index n);

}  // namespace kiln::support::oracle
