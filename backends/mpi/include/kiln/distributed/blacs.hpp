#pragma once

// What BLACS knows of a context, in a program that links BLACS. Kiln itself does not.

#include <optional>

namespace kiln::distributed {

// A weak reference is null unless the program has the symbol, and unlike a declaration it cannot
// clash with the program's own. A static BLACS may have only one of the two.
static void fortran_gridinfo(const int*, int*, int*, int*, int*)
    __attribute__((weakref("blacs_gridinfo_")));
static void c_gridinfo(int, int*, int*, int*, int*) __attribute__((weakref("Cblacs_gridinfo")));

// A grid's shape, and this rank's place in it.
struct BlacsPlace {
  int rows = -1, columns = -1, row = -1, column = -1;
};

// Nothing if BLACS is not linked, or has no such context on this rank.
inline std::optional<BlacsPlace> blacs_place(int context) {
  BlacsPlace p;
  if (fortran_gridinfo != nullptr) {
    fortran_gridinfo(&context, &p.rows, &p.columns, &p.row, &p.column);
  } else if (c_gridinfo != nullptr) {
    c_gridinfo(context, &p.rows, &p.columns, &p.row, &p.column);
  }
  return p.row < 0 ? std::nullopt : std::optional(p);
}

}  // namespace kiln::distributed
