#pragma once

// The few BLAS and LAPACK routines that serve as references and peers, on column-major data.

#include <cstddef>

extern "C" {
// Fortran passes the length of each character argument after the others.
void spotrf_(const char*, const int*, float*, const int*, int*, std::size_t);
void dpotrf_(const char*, const int*, double*, const int*, int*, std::size_t);
void spotrs_(const char*, const int*, const int*, const float*, const int*, float*, const int*,
             int*, std::size_t);
void dpotrs_(const char*, const int*, const int*, const double*, const int*, double*, const int*,
             int*, std::size_t);
void sgemm_(const char*, const char*, const int*, const int*, const int*, const float*,
            const float*, const int*, const float*, const int*, const float*, float*, const int*,
            std::size_t, std::size_t);
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
            const double*, const int*, const double*, const int*, const double*, double*,
            const int*, std::size_t, std::size_t);
void sgemv_(const char*, const int*, const int*, const float*, const float*, const int*,
            const float*, const int*, const float*, float*, const int*, std::size_t);
void dgeqrf_(const int*, const int*, double*, const int*, double*, double*, const int*, int*);
void dorgqr_(const int*, const int*, const int*, double*, const int*, const double*, double*,
             const int*, int*);
}

#include <algorithm>
#include <kiln/base/strided.hpp>

namespace kiln::support {

// Factors the column-major lower triangle, and returns info.
template <class T>
int lapack_cholesky(T* a, Index order) {
  const auto n = static_cast<int>(order);
  const int ld = std::max(n, 1);
  int info = 0;
  if constexpr (std::is_same_v<T, float>) {
    spotrf_("L", &n, a, &ld, &info, 1);
  } else {
    dpotrf_("L", &n, a, &ld, &info, 1);
  }
  return info;
}

// Solves with that factor, for column-major right-hand sides.
template <class T>
void lapack_solve(const T* l, Index order, T* b, Index count) {
  const auto n = static_cast<int>(order);
  const auto columns = static_cast<int>(count);
  const int ld = std::max(n, 1);
  int info = 0;
  if constexpr (std::is_same_v<T, float>) {
    spotrs_("L", &n, &columns, l, &ld, b, &ld, &info, 1);
  } else {
    dpotrs_("L", &n, &columns, l, &ld, b, &ld, &info, 1);
  }
}

// c(m, n) = a(m, k)·b(n, k)ᵀ + beta·c, all row-major.
template <class T>
void blas_product(Index m, Index n, Index k, const T* a, const T* b, T* c, T beta = 0) {
  const int size[] = {static_cast<int>(m), static_cast<int>(n), static_cast<int>(k)};
  const int ld_k = std::max(size[2], 1);
  const int ld_c = std::max(size[1], 1);
  const T one = 1;
  if constexpr (std::is_same_v<T, float>) {
    sgemm_("T", "N", &size[1], &size[0], &size[2], &one, b, &ld_k, a, &ld_k, &beta, c, &ld_c, 1, 1);
  } else {
    dgemm_("T", "N", &size[1], &size[0], &size[2], &one, b, &ld_k, a, &ld_k, &beta, c, &ld_c, 1, 1);
  }
}

// y(m) = a(m, k)·x(k), row-major.
inline void blas_vector_product(Index m, Index k, const float* a, const float* x, float* y) {
  const int size[] = {static_cast<int>(m), static_cast<int>(k)};
  const int step = 1;
  const float one = 1;
  const float zero = 0;
  sgemv_("T", &size[1], &size[0], &one, a, &size[1], x, &step, &zero, y, &step, 1);
}

}  // namespace kiln::support
