#pragma once

// The few BLAS and LAPACK routines that serve as references and peers, on column-major data.

#include <algorithm>
#include <cstddef>
#include <kiln/base/list.hpp>
#include <tuple>

#include "support/scalars.hpp"

namespace kiln::support::fortran {

// Fortran passes the length of each character argument after the others.
using Length = std::size_t;
using Text = const char*;
using Int = const int*;

template <class T>
using Potrf = void(Text, Int, T*, Int, int*, Length);
template <class T>
using Potrs = void(Text, Int, Int, const T*, Int, T*, Int, int*, Length);
template <class T>
using Trsm = void(Text, Text, Text, Text, Int, Int, const T*, const T*, Int, T*, Int, Length,
                  Length, Length, Length);
template <class T>
using Herk = void(Text, Text, Int, Int, const Real<T>*, const T*, Int, const Real<T>*, T*, Int,
                  Length, Length);
template <class T>
using Gemm = void(Text, Text, Int, Int, Int, const T*, const T*, Int, const T*, Int, const T*, T*,
                  Int, Length, Length);

}  // namespace kiln::support::fortran

namespace kiln::support {

extern "C" {
fortran::Potrf<float> spotrf_, spotri_;
fortran::Potrf<double> dpotrf_, dpotri_;
fortran::Potrf<c64> cpotrf_, cpotri_;
fortran::Potrf<c128> zpotrf_, zpotri_;
fortran::Potrs<float> spotrs_;
fortran::Potrs<double> dpotrs_;
fortran::Potrs<c64> cpotrs_;
fortran::Potrs<c128> zpotrs_;
fortran::Trsm<float> strsm_, strmm_;
fortran::Trsm<double> dtrsm_, dtrmm_;
fortran::Trsm<c64> ctrsm_, ctrmm_;
fortran::Trsm<c128> ztrsm_, ztrmm_;
fortran::Herk<float> ssyrk_;
fortran::Herk<double> dsyrk_;
fortran::Herk<c64> cherk_;
fortran::Herk<c128> zherk_;
fortran::Gemm<float> sgemm_;
fortran::Gemm<double> dgemm_;
fortran::Gemm<c64> cgemm_;
fortran::Gemm<c128> zgemm_;
void sgemv_(const char*, const int*, const int*, const float*, const float*, const int*,
            const float*, const int*, const float*, float*, const int*, std::size_t);
void dgeqrf_(const int*, const int*, double*, const int*, double*, double*, const int*, int*);
void dorgqr_(const int*, const int*, const int*, double*, const int*, const double*, double*,
             const int*, int*);
}

// Of functions for float, double and perhaps their complex types, the one for T.
template <class T, class... Functions>
auto for_type(Functions... functions) {
  return std::get<ops::List<float, double, c64, c128>::find<T>()>(std::tuple(functions...));
}

// Factors the column-major lower triangle, and returns info.
template <class T>
int lapack_cholesky(T* a, Index order) {
  const auto n = static_cast<int>(order);
  const int ld = std::max(n, 1);
  int info = 0;
  for_type<T>(spotrf_, dpotrf_, cpotrf_, zpotrf_)("L", &n, a, &ld, &info, 1);
  return info;
}

// Solves with that factor, for column-major right-hand sides.
template <class T>
void lapack_solve(const T* l, Index order, T* b, Index count) {
  const auto n = static_cast<int>(order);
  const auto columns = static_cast<int>(count);
  const int ld = std::max(n, 1);
  int info = 0;
  for_type<T>(spotrs_, dpotrs_, cpotrs_, zpotrs_)("L", &n, &columns, l, &ld, b, &ld, &info, 1);
}

// Replaces that factor by the lower triangle of the inverse.
template <class T>
void lapack_inverse(T* l, Index order) {
  const auto n = static_cast<int>(order);
  const int ld = std::max(n, 1);
  int info = 0;
  for_type<T>(spotri_, dpotri_, cpotri_, zpotri_)("L", &n, l, &ld, &info, 1);
}

// b ← op(a)⁻¹·b, or op(a)·b unless it `solves`.
template <class T>
void blas_triangular(bool solves, const char* triangle, const char* op, const T* a, Index order,
                     T* b, Index count) {
  const auto n = static_cast<int>(order);
  const auto columns = static_cast<int>(count);
  const int ld = std::max(n, 1);
  const T one = 1;
  (solves ? for_type<T>(strsm_, dtrsm_, ctrsm_, ztrsm_)
          : for_type<T>(strmm_, dtrmm_, ctrmm_, ztrmm_))("L", triangle, op, "N", &n, &columns, &one,
                                                         a, &ld, b, &ld, 1, 1, 1, 1);
}

// The lower triangle of c = a(n, k)·aᴴ.
template <class T>
void blas_syrk(const T* a, Index order, Index depth, T* c) {
  const auto n = static_cast<int>(order);
  const auto k = static_cast<int>(depth);
  const int ld = std::max(n, 1);
  const Real<T> one = 1;
  const Real<T> zero = 0;
  for_type<T>(ssyrk_, dsyrk_, cherk_, zherk_)("L", "N", &n, &k, &one, a, &ld, &zero, c, &ld, 1, 1);
}

// c(m, n) = a(m, k)·b(n, k)ᴴ + beta·c, all row-major.
template <class T>
void blas_product(Index m, Index n, Index k, const T* a, const T* b, T* c, T beta = 0) {
  const int size[] = {static_cast<int>(m), static_cast<int>(n), static_cast<int>(k)};
  const int ld_k = std::max(size[2], 1);
  const int ld_c = std::max(size[1], 1);
  const T one = 1;
  for_type<T>(sgemm_, dgemm_, cgemm_, zgemm_)("C", "N", &size[1], &size[0], &size[2], &one, b,
                                              &ld_k, a, &ld_k, &beta, c, &ld_c, 1, 1);
}

inline void blas_product(Index m, Index n, Index k, const std::complex<double>* a,
                         const std::complex<double>* b, std::complex<double>* c, double beta = 0) {
  blas_product<c128>(m, n, k, reinterpret_cast<const c128*>(a), reinterpret_cast<const c128*>(b),
                     reinterpret_cast<c128*>(c), beta);
}

// c(m, n) = a(m, k)·b(k, n), all column-major and not empty.
template <class T>
void blas_gemm(Index rows, Index columns, Index depth, const T* a, const T* b, T* c) {
  const int m = static_cast<int>(rows), n = static_cast<int>(columns), k = static_cast<int>(depth);
  const T one = 1;
  const T zero = 0;
  for_type<T>(sgemm_, dgemm_, cgemm_, zgemm_)("N", "N", &m, &n, &k, &one, a, &m, b, &k, &zero, c,
                                              &m, 1, 1);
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
