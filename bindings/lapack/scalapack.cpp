// ScaLAPACK's p?potrf and p?potrs, on the grid of the descriptor's BLACS context.

#include <cstring>
#include <kiln/mpi.hpp>

#include "common/hosts.hpp"
#include "lapack/routine.hpp"

using Int = const int*;

// ScaLAPACK's own checks give its error codes, and the same one on every rank.
extern "C" {
void Cblacs_get(int context, int what, int* value);
MPI_Comm Cblacs2sys_handle(int handle);
void chk1mat_(Int m, Int m_at, Int n, Int n_at, Int i, Int j, Int descriptor, Int descriptor_at,
              int* info);
void pchk1mat_(Int m, Int m_at, Int n, Int n_at, Int i, Int j, Int descriptor, Int descriptor_at,
               Int extras, Int extra, Int extra_at, int* info);
void pxerbla_(Int context, const char* name, Int argument, std::size_t);
}

namespace kiln::lapack {
namespace {

// Fortran's complex numbers are aligned only as these are.
using c64 = std::complex<float>;
using c128 = std::complex<double>;
using Exec = Kokkos::DefaultHostExecutionSpace;

enum Field {
  type,
  context,
  rows,
  columns,
  row_block,
  column_block,
  first_row,
  first_column,
  pitch
};

// The error code of a field of the descriptor that is this argument.
constexpr int fault_in(int argument, Field field) { return -(100 * argument + field + 1); }

// m by n entries of a distributed matrix from (i, j) on, which count from 1. The other three are
// the numbers of its arguments.
struct Operand {
  int m, n, i, j;
  Int descriptor;
  int m_at, n_at, descriptor_at;

  int row_offset() const { return (i - 1) % descriptor[row_block]; }
  int column_offset() const { return (j - 1) % descriptor[column_block]; }
  int first_owner(int grid_rows) const {
    return (descriptor[first_row] + (i - 1) / descriptor[row_block]) % grid_rows;
  }

  void check(int& info) const {
    chk1mat_(&m, &m_at, &n, &n_at, &i, &j, descriptor, &descriptor_at, &info);
  }

  // Collective.
  void agree(const char* uplo, int& info) const {
    const int one = 1;
    const int triangle = static_cast<int>(detail::triangle_of(uplo));
    pchk1mat_(&m, &m_at, &n, &n_at, &i, &j, descriptor, &descriptor_at, &one, &triangle, &one,
              &info);
  }

  // As a matrix of its own. It must start at a block's corner, or end within its first block.
  mpi::BlockCyclic layout(const mpi::Grid& grid) const {
    return {m,
            n,
            descriptor[row_block],
            descriptor[column_block],
            first_owner(grid.rows()),
            (descriptor[first_column] + (j - 1) / descriptor[column_block]) % grid.columns()};
  }

  template <class T>
  auto share(const mpi::Grid& grid, T* data) const {
    mpi::BlockCyclic before = mpi::BlockCyclic::from_descriptor(descriptor);
    before.rows = i - 1;
    before.columns = j - 1;
    data +=
        grid.own_rows(before).size() + Index{descriptor[pitch]} * grid.own_columns(before).size();
    const mpi::BlockCyclic own = layout(grid);
    return Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
        data, Kokkos::LayoutStride(grid.own_rows(own).size(), 1, grid.own_columns(own).size(),
                                   descriptor[pitch]));
  }
};

// Of the factor, which starts at the corner of a square block.
int check_factor(const char* uplo, const Operand& a) {
  if (!is_triangle(uplo)) return -1;
  if (a.row_offset() != 0) return 2 - a.descriptor_at;
  if (a.column_offset() != 0) return 1 - a.descriptor_at;
  const bool is_square = a.descriptor[row_block] == a.descriptor[column_block];
  return is_square ? 0 : fault_in(a.descriptor_at, column_block);
}

int refuse(const Routine& routine, const Operand& a, int info) {
  const int argument = -info;
  pxerbla_(&a.descriptor[context], routine.name(), &argument, std::strlen(routine.name()));
  return info;
}

mpi::Grid grid_of(const Operand& a) {
  constexpr int its_communicator = 10;
  int handle = 0;
  Cblacs_get(a.descriptor[context], its_communicator, &handle);
  bindings::start_kokkos();
  return mpi::Grid::from_blacs(Cblacs2sys_handle(handle), a.descriptor[context]);
}

template <class T>
void potrf(const char* uplo, int n, T* data, int ia, int ja, Int descriptor, int* result) {
  static Routine routine("P", letter<detail::OwnType<T>>, "POTRF");
  routine.serve(result, [&] {
    const Operand a{n, n, ia, ja, descriptor, 2, 2, 6};
    if (!distributed::blacs_place(descriptor[context]))
      return refuse(routine, a, fault_in(a.descriptor_at, context));
    int info = 0;
    a.check(info);
    if (info == 0) info = check_factor(uplo, a);
    a.agree(uplo, info);
    if (info != 0) return refuse(routine, a, info);
    if (n == 0) return 0;
    const mpi::Grid grid = grid_of(a);
    return mpi::cholesky(Exec{}, grid, a.layout(grid), a.share(grid, data),
                         detail::triangle_of(uplo));
  });
}

template <class T>
void potrs(const char* uplo, int n, int nrhs, const T* factor, int ia, int ja, Int of_a, T* sides,
           int ib, int jb, Int of_b, int* result) {
  static Routine routine("P", letter<detail::OwnType<T>>, "POTRS");
  routine.serve(result, [&] {
    const Operand a{n, n, ia, ja, of_a, 2, 2, 7};
    Operand b{n, nrhs, ib, jb, of_b, 2, 3, 11};
    const auto place = distributed::blacs_place(of_a[context]);
    if (!place) return refuse(routine, a, fault_in(a.descriptor_at, context));
    int info = 0;
    a.check(info);
    b.check(info);
    if (info == 0) info = check_factor(uplo, a);
    if (info == 0 &&
        (b.row_offset() != 0 || b.first_owner(place->rows) != a.first_owner(place->rows)))
      info = 2 - b.descriptor_at;
    if (info == 0 && of_b[row_block] != of_a[column_block])
      info = fault_in(b.descriptor_at, column_block);
    a.agree(uplo, info);
    b.agree(uplo, info);
    if (info != 0) return refuse(routine, a, info);
    if (n == 0 || nrhs == 0) return 0;
    const mpi::Grid grid = grid_of(a);
    // Columns that start inside a block are solved for first, by themselves.
    for (int left = nrhs; left > 0; left -= b.n, b.j += b.n) {
      b.n = b.column_offset() == 0 ? left : std::min(left, of_b[column_block] - b.column_offset());
      mpi::cholesky_solve(Exec{}, grid, a.layout(grid), a.share(grid, factor), b.layout(grid),
                          b.share(grid, sides), detail::triangle_of(uplo));
    }
    return 0;
  });
}

}  // namespace

extern "C" {

void pspotrf_(const char* uplo, Int n, float* a, Int ia, Int ja, Int desca, int* info) {
  potrf(uplo, *n, a, *ia, *ja, desca, info);
}
void pdpotrf_(const char* uplo, Int n, double* a, Int ia, Int ja, Int desca, int* info) {
  potrf(uplo, *n, a, *ia, *ja, desca, info);
}
void pcpotrf_(const char* uplo, Int n, c64* a, Int ia, Int ja, Int desca, int* info) {
  potrf(uplo, *n, a, *ia, *ja, desca, info);
}
void pzpotrf_(const char* uplo, Int n, c128* a, Int ia, Int ja, Int desca, int* info) {
  potrf(uplo, *n, a, *ia, *ja, desca, info);
}

void pspotrs_(const char* uplo, Int n, Int nrhs, const float* a, Int ia, Int ja, Int desca,
              float* b, Int ib, Int jb, Int descb, int* info) {
  potrs(uplo, *n, *nrhs, a, *ia, *ja, desca, b, *ib, *jb, descb, info);
}
void pdpotrs_(const char* uplo, Int n, Int nrhs, const double* a, Int ia, Int ja, Int desca,
              double* b, Int ib, Int jb, Int descb, int* info) {
  potrs(uplo, *n, *nrhs, a, *ia, *ja, desca, b, *ib, *jb, descb, info);
}
void pcpotrs_(const char* uplo, Int n, Int nrhs, const c64* a, Int ia, Int ja, Int desca, c64* b,
              Int ib, Int jb, Int descb, int* info) {
  potrs(uplo, *n, *nrhs, a, *ia, *ja, desca, b, *ib, *jb, descb, info);
}
void pzpotrs_(const char* uplo, Int n, Int nrhs, const c128* a, Int ia, Int ja, Int desca, c128* b,
              Int ib, Int jb, Int descb, int* info) {
  potrs(uplo, *n, *nrhs, a, *ia, *ja, desca, b, *ib, *jb, descb, info);
}

}  // extern "C"

}  // namespace kiln::lapack
