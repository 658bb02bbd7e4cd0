#pragma once

// ScaLAPACK as a reference and a peer, on column-major shares.

#include <array>
#include <kiln/mpi/grid.hpp>
#include <kiln/ops/cholesky/problem.hpp>

#include "support/lapack.hpp"

extern "C" {
int Csys2blacs_handle(MPI_Comm);
void Cfree_blacs_system_handle(int);
void Cblacs_gridinit(int*, const char*, int, int);
void Cblacs_gridinfo(int, int*, int*, int*, int*);
void Cblacs_gridexit(int);
int numroc_(const int*, const int*, const int*, const int*, const int*);
}

namespace kiln::support {

// A matrix is its memory, its first row and column, and its descriptor.
template <class T>
using SpreadPotrf = void(const char*, const int*, T*, const int*, const int*, const int*, int*,
                         std::size_t);
template <class T>
using SpreadPotrs = void(const char*, const int*, const int*, const T*, const int*, const int*,
                         const int*, T*, const int*, const int*, const int*, int*, std::size_t);

extern "C" {
SpreadPotrf<float> pspotrf_;
SpreadPotrf<double> pdpotrf_;
SpreadPotrf<c64> pcpotrf_;
SpreadPotrf<c128> pzpotrf_;
SpreadPotrs<float> pspotrs_;
SpreadPotrs<double> pdpotrs_;
SpreadPotrs<c64> pcpotrs_;
SpreadPotrs<c128> pzpotrs_;
}

class Scalapack {
 public:
  using Descriptor = std::array<int, 9>;

  Scalapack(MPI_Comm comm, int rows, int columns, mpi::Order order = mpi::Order::by_rows)
      : handle_(Csys2blacs_handle(comm)), context_(handle_) {
    Cblacs_gridinit(&context_, order == mpi::Order::by_rows ? "Row" : "Col", rows, columns);
    Cblacs_gridinfo(context_, &rows_, &columns_, &row_, &column_);
  }
  Scalapack(const Scalapack&) = delete;
  Scalapack& operator=(const Scalapack&) = delete;
  ~Scalapack() {
    Cblacs_gridexit(context_);
    Cfree_blacs_system_handle(handle_);
  }

  // Of a share with no padding.
  Descriptor describe(const mpi::BlockCyclic& m) const {
    Descriptor d{1,
                 context_,
                 static_cast<int>(m.rows),
                 static_cast<int>(m.columns),
                 static_cast<int>(m.row_block),
                 static_cast<int>(m.column_block),
                 m.first_row,
                 m.first_column,
                 0};
    d[8] = std::max(1, numroc_(&d[2], &d[4], &row_, &d[6], &rows_));
    return d;
  }

  template <class T>
  int cholesky(Triangle triangle, const mpi::BlockCyclic& layout, T* a) const {
    const Descriptor d = describe(layout);
    int info = 0;
    for_type<T>(pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_)(letter(triangle), &d[2], a, &one, &one,
                                                        d.data(), &info, 1);
    return info;
  }

  template <class T>
  int solve(Triangle triangle, const mpi::BlockCyclic& layout, const T* l,
            const mpi::BlockCyclic& b_layout, T* b) const {
    const Descriptor d = describe(layout);
    const Descriptor e = describe(b_layout);
    int info = 0;
    for_type<T>(pspotrs_, pdpotrs_, pcpotrs_, pzpotrs_)(
        letter(triangle), &d[2], &e[3], l, &one, &one, d.data(), b, &one, &one, e.data(), &info, 1);
    return info;
  }

 private:
  static constexpr int one = 1;

  static const char* letter(Triangle triangle) { return triangle == Triangle::lower ? "L" : "U"; }

  int handle_, context_;
  int rows_ = 0, columns_ = 0, row_ = 0, column_ = 0;
};

}  // namespace kiln::support
