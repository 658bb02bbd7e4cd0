// LAPACK's positive definite routines, with 32-bit integers and the names that gfortran gives them.

#include <cstring>
#include <initializer_list>
#include <kiln/host/backend.hpp>

#include "common/hosts.hpp"
#include "lapack/routine.hpp"

// The program's or its LAPACK's. Without one, `info` alone tells of a wrong argument.
extern "C" __attribute__((weak)) void xerbla_(const char* name, const int* argument, std::size_t);

namespace kiln::lapack {
namespace {

using c64 = complex<float>;
using c128 = complex<double>;

struct Rule {
  int argument;
  bool holds;
};

// 0, or minus the number of the first wrong argument.
int check(const Routine& routine, std::initializer_list<Rule> rules) {
  for (const Rule& rule : rules) {
    if (rule.holds) continue;
    if (xerbla_ != nullptr) xerbla_(routine.name(), &rule.argument, std::strlen(routine.name()));
    return -rule.argument;
  }
  return 0;
}

int check_matrix(const Routine& routine, const char* uplo, int n, int lda) {
  return check(routine, {{1, is_triangle(uplo)}, {2, n >= 0}, {4, lda >= std::max(1, n)}});
}

int check_system(const Routine& routine, const char* uplo, int n, int nrhs, int lda, int ldb) {
  return check(routine, {{1, is_triangle(uplo)},
                         {2, n >= 0},
                         {3, nrhs >= 0},
                         {5, lda >= std::max(1, n)},
                         {7, ldb >= std::max(1, n)}});
}

template <class T>
Strided<T, 3> matrix(T* data, int rows, int columns, int pitch) {
  return {data, {1, rows, columns}, {0, 1, pitch}};
}

// Reading KILN_HOST_SIMD on each call would show in the time of a small matrix.
template <class Problem>
void run(const Problem& problem) {
  static const Options options{nullptr, Path::automatic, Triangle::lower,
                               0,       Accuracy::full,  host::resolve(Simd::automatic)};
  dispatch::dispatcher<ops::OperationOf<Problem>, bindings::OpenMpThreads>().run(
      bindings::OpenMpThreads{}, problem, options);
}

template <class T>
int factor(const char* uplo, const Strided<T, 3>& a) {
  int info = 0;
  run(CholeskyProblem<T>{a, a, row_major(&info, 1), detail::triangle_of(uplo)});
  return info;
}

template <class T>
void solve(const char* uplo, const Strided<const T, 3>& l, const Strided<T, 3>& b) {
  run(CholeskySolveProblem<T>{l, b, detail::triangle_of(uplo)});
}

template <class T>
void potrf(const char* uplo, int n, T* a, int lda, int* info) {
  static Routine routine("", letter<T>, "POTRF");
  routine.serve(info, [&] {
    if (const int fault = check_matrix(routine, uplo, n, lda)) return fault;
    return factor(uplo, matrix(a, n, n, lda));
  });
}

template <class T>
void potrs(const char* uplo, int n, int nrhs, const T* a, int lda, T* b, int ldb, int* info) {
  static Routine routine("", letter<T>, "POTRS");
  routine.serve(info, [&] {
    if (const int fault = check_system(routine, uplo, n, nrhs, lda, ldb)) return fault;
    solve(uplo, matrix(a, n, n, lda), matrix(b, n, nrhs, ldb));
    return 0;
  });
}

template <class T>
void posv(const char* uplo, int n, int nrhs, T* a, int lda, T* b, int ldb, int* info) {
  static Routine routine("", letter<T>, "POSV ");
  routine.serve(info, [&] {
    if (const int fault = check_system(routine, uplo, n, nrhs, lda, ldb)) return fault;
    if (const int pivot = factor(uplo, matrix(a, n, n, lda))) return pivot;
    solve<T>(uplo, matrix(a, n, n, lda), matrix(b, n, nrhs, ldb));
    return 0;
  });
}

// Kiln writes both triangles of an inverse, and LAPACK must keep the other one.
template <class T>
void potri(const char* uplo, int n, T* a, int lda, int* info) {
  static Routine routine("", letter<T>, "POTRI");
  routine.serve(info, [&] {
    if (const int fault = check_matrix(routine, uplo, n, lda)) return fault;
    const auto l = matrix(a, n, n, lda);
    for (int j = 0; j < n; ++j) {
      if (detail::ieee::is_zero(l(0, j, j))) return j + 1;
    }
    const Triangle triangle = detail::triangle_of(uplo);
    const auto memory = dispatch::borrow(bindings::OpenMpThreads{}, nullptr,
                                         Workspace::Part::panels, l.size() * sizeof(T));
    const auto inverse = matrix(static_cast<T*>(memory.get()), n, n, n);
    run(CholeskyInverseProblem<T>{l, inverse, triangle});
    for (int j = 0; j < n; ++j) {
      const int first = triangle == Triangle::lower ? j : 0;
      std::copy_n(&inverse(0, first, j), triangle == Triangle::lower ? n - j : j + 1,
                  &l(0, first, j));
    }
    return 0;
  });
}

using Int = const int*;

}  // namespace

extern "C" {

void spotrf_(const char* uplo, Int n, float* a, Int lda, int* info) {
  potrf(uplo, *n, a, *lda, info);
}
void dpotrf_(const char* uplo, Int n, double* a, Int lda, int* info) {
  potrf(uplo, *n, a, *lda, info);
}
void cpotrf_(const char* uplo, Int n, c64* a, Int lda, int* info) {
  potrf(uplo, *n, a, *lda, info);
}
void zpotrf_(const char* uplo, Int n, c128* a, Int lda, int* info) {
  potrf(uplo, *n, a, *lda, info);
}

void spotrs_(const char* uplo, Int n, Int nrhs, const float* a, Int lda, float* b, Int ldb,
             int* info) {
  potrs(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}
void dpotrs_(const char* uplo, Int n, Int nrhs, const double* a, Int lda, double* b, Int ldb,
             int* info) {
  potrs(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}
void cpotrs_(const char* uplo, Int n, Int nrhs, const c64* a, Int lda, c64* b, Int ldb, int* info) {
  potrs(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}
void zpotrs_(const char* uplo, Int n, Int nrhs, const c128* a, Int lda, c128* b, Int ldb,
             int* info) {
  potrs(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}

void sposv_(const char* uplo, Int n, Int nrhs, float* a, Int lda, float* b, Int ldb, int* info) {
  posv(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}
void dposv_(const char* uplo, Int n, Int nrhs, double* a, Int lda, double* b, Int ldb, int* info) {
  posv(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}
void cposv_(const char* uplo, Int n, Int nrhs, c64* a, Int lda, c64* b, Int ldb, int* info) {
  posv(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}
void zposv_(const char* uplo, Int n, Int nrhs, c128* a, Int lda, c128* b, Int ldb, int* info) {
  posv(uplo, *n, *nrhs, a, *lda, b, *ldb, info);
}

void spotri_(const char* uplo, Int n, float* a, Int lda, int* info) {
  potri(uplo, *n, a, *lda, info);
}
void dpotri_(const char* uplo, Int n, double* a, Int lda, int* info) {
  potri(uplo, *n, a, *lda, info);
}
void cpotri_(const char* uplo, Int n, c64* a, Int lda, int* info) {
  potri(uplo, *n, a, *lda, info);
}
void zpotri_(const char* uplo, Int n, c128* a, Int lda, int* info) {
  potri(uplo, *n, a, *lda, info);
}

}  // extern "C"

}  // namespace kiln::lapack
