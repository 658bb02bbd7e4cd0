#pragma once

// Parts of a matrix, named by its global rows and columns.

#include <kiln/base/index_set.hpp>
#include <kiln/base/strided.hpp>
#include <numeric>
#include <tuple>

namespace kiln::distributed {

// What two sets share. Unless one of them has a period of 1, their blocks are of one size.
inline IndexSet meet(const IndexSet& a, const IndexSet& b) {
  if (b.period == 1) return a.within(b.begin, b.end);
  if (a.period == 1) return b.within(a.begin, a.end);
  IndexSet both = a.within(b.begin, b.end);
  both.period = std::lcm(a.period, b.period);
  while (both.place < both.period && both.place % b.period != b.place) both.place += a.period;
  return both.place < both.period ? both : IndexSet{};
}

struct Area {
  IndexSet rows, columns;

  Index size() const { return Index{rows.size()} * columns.size(); }
  Area transposed() const { return {columns, rows}; }

  friend Area meet(const Area& a, const Area& b) {
    return {meet(a.rows, b.rows), meet(a.columns, b.columns)};
  }

  friend bool operator==(const Area& a, const Area& b) {
    const auto tied = [](const IndexSet& s) {
      return std::tie(s.begin, s.end, s.block, s.period, s.place);
    };
    return tied(a.rows) == tied(b.rows) && tied(a.columns) == tied(b.columns);
  }
};

// Memory that holds an area.
template <class T>
struct Submatrix {
  Strided<T, 2> data;
  Area area;
  bool lower = false;  // Whether only its entries on and below the diagonal may be touched.

  // What it holds of a range of rows and one of columns.
  Submatrix within(const IndexSet& rows, const IndexSet& columns) const {
    const Area part = meet(area, {rows, columns});
    Submatrix submatrix{
        {nullptr, {part.rows.size(), part.columns.size()}, {data.stride[0], data.stride[1]}},
        part,
        lower};
    if (part.size() > 0)
      submatrix.data.data =
          &data(area.rows.position(rows.begin), area.columns.position(columns.begin));
    return submatrix;
  }

  Submatrix<const T> read_only() const { return {data.template as<const T>(), area, lower}; }
};

template <class T>
Submatrix<T> packed(T* memory, const Area& area, bool by_rows) {
  const int m = area.rows.size();
  const int n = area.columns.size();
  return {by_rows ? row_major(memory, m, n) : transposed(row_major(memory, n, m)), area};
}

}  // namespace kiln::distributed
