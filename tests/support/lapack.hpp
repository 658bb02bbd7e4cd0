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
void spotri_(const char*, const int*, float*, const int*, int*, std::size_t);
void dpotri_(const char*, const int*, double*, const int*, int*, std::size_t);
void strsm_(const char*, const char*, const char*, const char*, const int*, const int*,
            const float*, const float*, const int*, float*, const int*, std::size_t, std::size_t,
            std::size_t, std::size_t);
void dtrsm_(const char*, const char*, const char*, const char*, const int*, const int*,
            const double*, const double*, const int*, double*, const int*, std::size_t, std::size_t,
            std::size_t, std::size_t);
void strmm_(const char*, const char*, const char*, const char*, const int*, const int*,
            const float*, const float*, const int*, float*, const int*, std::size_t, std::size_t,
            std::size_t, std::size_t);
void dtrmm_(const char*, const char*, const char*, const char*, const int*, const int*,
            const double*, const double*, const int*, double*, const int*, std::size_t, std::size_t,
            std::size_t, std::size_t);
void ssyrk_(const char*, const char*, const int*, const int*, const float*, const float*,
            const int*, const float*, float*, const int*, std::size_t, std::size_t);
void dsyrk_(const char*, const char*, const int*, const int*, const double*, const double*,
            const int*, const double*, double*, const int*, std::size_t, std::size_t);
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

// The function for floats, or the one for doubles.
template <class T, class Single, class Double>
auto for_type(Single for_float, Double for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

// Factors the column-major lower triangle, and returns info.
template <class T>
int lapack_cholesky(T* a, Index order) {
  const auto n = static_cast<int>(order);
  const int ld = std::max(n, 1);
  int info = 0;
  for_type<T>(spotrf_, dpotrf_)("L", &n, a, &ld, &info, 1);
  return info;
}

// Solves with that factor, for column-major right-hand sides.
template <class T>
void lapack_solve(const T* l, Index order, T* b, Index count) {
  const auto n = static_cast<int>(order);
  const auto columns = static_cast<int>(count);
  const int ld = std::max(n, 1);
  int info = 0;
  for_type<T>(spotrs_, dpotrs_)("L", &n, &columns, l, &ld, b, &ld, &info, 1);
}

// Replaces that factor by the lower triangle of the inverse.
template <class T>
void lapack_inverse(T* l, Index order) {
  const auto n = static_cast<int>(order);
  const int ld = std::max(n, 1);
  int info = 0;
  for_type<T>(spotri_, dpotri_)("L", &n, l, &ld, &info, 1);
}

// b ← op(a)⁻¹·b, or op(a)·b unless it `solves`.
template <class T>
void blas_triangular(bool solves, const char* triangle, const char* op, const T* a, Index order,
                     T* b, Index count) {
  const auto n = static_cast<int>(order);
  const auto columns = static_cast<int>(count);
  const int ld = std::max(n, 1);
  const T one = 1;
  (solves ? for_type<T>(strsm_, dtrsm_) : for_type<T>(strmm_, dtrmm_))(
      "L", triangle, op, "N", &n, &columns, &one, a, &ld, b, &ld, 1, 1, 1, 1);
}

// The lower triangle of c = a(n, k)·aᵀ.
template <class T>
void blas_syrk(const T* a, Index order, Index depth, T* c) {
  const auto n = static_cast<int>(order);
  const auto k = static_cast<int>(depth);
  const int ld = std::max(n, 1);
  const T one = 1;
  const T zero = 0;
  for_type<T>(ssyrk_, dsyrk_)("L", "N", &n, &k, &one, a, &ld, &zero, c, &ld, 1, 1);
}

// c(m, n) = a(m, k)·b(n, k)ᵀ + beta·c, all row-major.
template <class T>
void blas_product(Index m, Index n, Index k, const T* a, const T* b, T* c, T beta = 0) {
  const int size[] = {static_cast<int>(m), static_cast<int>(n), static_cast<int>(k)};
  const int ld_k = std::max(size[2], 1);
  const int ld_c = std::max(size[1], 1);
  const T one = 1;
  for_type<T>(sgemm_, dgemm_)("T", "N", &size[1], &size[0], &size[2], &one, b, &ld_k, a, &ld_k,
                              &beta, c, &ld_c, 1, 1);
}

// c(m, n) = a(m, k)·b(k, n), all column-major and not empty.
template <class T>
void blas_gemm(Index rows, Index columns, Index depth, const T* a, const T* b, T* c) {
  const int m = static_cast<int>(rows), n = static_cast<int>(columns), k = static_cast<int>(depth);
  const T one = 1;
  const T zero = 0;
  for_type<T>(sgemm_, dgemm_)("N", "N", &m, &n, &k, &one, a, &m, b, &k, &zero, c, &m, 1, 1);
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
