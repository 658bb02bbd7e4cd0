#pragma once

// syrk on any block-cyclic share of a matrix: the trailing update of a factorisation over MPI. It
// runs on syrk's tiles in every backend.

#include <kiln/base/checker.hpp>
#include <kiln/base/index_set.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

/// c −= left·aboveᴴ, where c holds these rows and columns of a larger matrix. Entries above that
/// matrix's diagonal are neither read nor written, and a complex diagonal becomes real.
template <class T>
struct UpdateProblem {
  Strided<const T, 2> left;   ///< (rows, k)
  Strided<const T, 2> above;  ///< (columns, k)
  Strided<T, 2> c;
  IndexSet rows, columns;

  /// Column j of c is updated from this row down,
  KILN_FUNCTION int first_row(int j) const { return rows.position(columns.at(j)); }
  /// and row i in this many columns.
  KILN_FUNCTION int columns_in(int i) const { return columns.position(rows.at(i) + 1); }
};

namespace ops {

struct Update {
  static constexpr const char* portable_name = "kiln::portable::update";
  using Problems = Each<UpdateProblem, Reals>;
  using ComplexProblems = Each<UpdateProblem, Complexes>;

  template <class T>
  static void check(const UpdateProblem<T>& p) {
    const detail::Checker c("kiln::update");
    for (int side = 0; side < 2; ++side) {
      const IndexSet& set = side == 0 ? p.rows : p.columns;
      c.require(0 <= set.begin && set.begin <= set.end && set.block > 0 && 0 <= set.place &&
                    set.place < set.period,
                "an index set runs from ", set.begin, " to ", set.end, " in blocks of ", set.block,
                ", at place ", set.place, " of ", set.period);
    }
    c.require(p.c.extent[0] == p.rows.size() && p.left.extent[0] == p.rows.size() &&
                  p.c.extent[1] == p.columns.size() && p.above.extent[0] == p.columns.size() &&
                  p.left.extent[1] == p.above.extent[1],
              "left is ", detail::extents(p.left), ", above is ", detail::extents(p.above),
              " and c is ", detail::extents(p.c),
              "; they must be (m, k), (n, k) and (m, n) for m = ", p.rows.size(),
              " and n = ", p.columns.size());
    c.input("left", p.left);
    c.input("above", p.above);
    c.output("c", p.c);
    c.apart("c", p.c, "left", p.left);
    c.apart("c", p.c, "above", p.above);
  }
};

}  // namespace ops
}  // namespace kiln
