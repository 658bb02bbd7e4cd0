#pragma once

// A block-cyclic matrix as one rank sees it.

#include <cmath>
#include <kiln/detail/views.hpp>
#include <kiln/distributed/submatrix.hpp>
#include <kiln/host/backend.hpp>
#include <kiln/mpi/grid.hpp>
#include <kiln/mpi/options.hpp>

namespace kiln::distributed {

// An upper triangle is turned, grid and all, so that the algorithms know the lower one only.
template <class T>
class Matrix {
 public:
  Matrix() = default;

  // The View may be larger than the rank's share. Throws for bad arguments.
  Matrix(const detail::Checker& c, const char* name, const mpi::Grid& grid,
         const mpi::BlockCyclic& layout, const Strided<T, 2>& view)
      : grid_(&grid), layout_(layout) {
    if (const auto blacs = blacs_place(layout.context)) {
      c.require(blacs->rows == grid.rows() && blacs->columns == grid.columns() &&
                    blacs->row == grid.row() && blacs->column == grid.column(),
                "the BLACS context of ", name, " has this rank at (", blacs->row, ", ",
                blacs->column, ") of ", blacs->rows, " x ", blacs->columns,
                ", but the Grid has it at (", grid.row(), ", ", grid.column(), ") of ", grid.rows(),
                " x ", grid.columns(), "; make the Grid with Grid::from_blacs");
    }
    own.area = {grid.own_rows(layout), grid.own_columns(layout)};
    const int m = own.area.rows.size();
    const int n = own.area.columns.size();
    c.require(own.area.size() == 0 || (view.extent[0] >= m && view.extent[1] >= n), name, " is ",
              detail::extents(view), " but this rank's share is (", m, ", ", n, ")");
    own.data = {view.data, {m, n}, {view.stride[0], view.stride[1]}};
    if constexpr (std::is_const_v<T>) {
      c.input(name, own.data);
    } else {
      c.output(name, own.data);
    }
  }

  Matrix(const detail::Checker& c, const char* name, const mpi::Grid& grid,
         const mpi::BlockCyclic& layout, const Strided<T, 2>& view, Triangle triangle)
      : Matrix(c, name, grid, layout, view) {
    c.require(layout.rows == layout.columns, name, " is ", layout.rows, " x ", layout.columns,
              ", which is not square");
    c.require(layout.row_block == layout.column_block, "the blocks of ", name, " are ",
              layout.row_block, " x ", layout.column_block, ", which is not square");
    turned_ = triangle == Triangle::upper;
    own = turned_ ? Submatrix<T>{transposed(own.data), own.area.transposed(), true}
                  : Submatrix<T>{own.data, own.area, true};
  }

  Area held(int rank) const {
    const Area area{grid_->rows_of(rank, layout_), grid_->columns_of(rank, layout_)};
    return turned_ ? area.transposed() : area;
  }

  int rows() const { return own.area.rows.end; }

  Submatrix<T> own;

 private:
  const mpi::Grid* grid_ = nullptr;
  mpi::BlockCyclic layout_;
  bool turned_ = false;
};

// A host's microkernels take one block at once. A GPU needs many more to hide the traffic of an
// update, and gets them as long as they are a small part of a share. A lone rank holds fewer
// panels.
template <class Exec>
int panel_width(const detail::Checker& c, const mpi::Options& options, int n, int ranks) {
  c.require(options.panel >= 0, "panel is ", options.panel);
  const double most = ranks == 1 ? n / 16.0 : n / std::sqrt(ranks) / 32;
  int usual = detail::is_host<Exec> ? host::block_order : 256;
  while (!detail::is_host<Exec> && usual < 2048 && 2 * usual <= most) usual *= 2;
  return std::max(1, std::min(n, options.panel > 0 ? options.panel : usual));
}

template <class T>
std::vector<Term> terms_of(const mpi::BlockCyclic& layout) {
  return {type_term<T>("the type of the matrix"),
          {"the order of the matrix", layout.rows},
          {"its block size", layout.row_block},
          {"its first_row", layout.first_row},
          {"its first_column", layout.first_column}};
}

template <class T>
std::vector<Term> terms_of(const mpi::BlockCyclic& layout, Triangle triangle, int panel) {
  std::vector<Term> terms = terms_of<T>(layout);
  terms.push_back({"the triangle", static_cast<Index>(triangle), false});
  terms.push_back({"the width of a panel", panel});
  return terms;
}

// `auto` makes the compiler look at this at once, so that its messages come first.
template <class Exec, class A>
auto local_share(const A& a) {
  static_assert(detail::is_instance<Exec>, "kiln::mpi: exec must be an execution space instance");
  static_assert(detail::rank_of<A> == 2, "kiln::mpi: a matrix must be a View of rank 2");
  static_assert(detail::is_real_or_complex<detail::Element<A>>,
                "kiln::mpi: a matrix must hold float or double, real or complex");
  static_assert(detail::is_readable<Exec, A>, "kiln::mpi: a matrix must be accessible from exec");
  return detail::strided<2>(a);
}

// Describes the round that gives `root` the diagonal block of these columns.
template <class Exchange, class U, class T>
Submatrix<T> gather_diagonal(Exchange& exchange, const Matrix<U>& a, const IndexSet& step,
                             T* memory, int root, int rank) {
  const Submatrix<T> square = exchange.submatrix(memory, {step, step});
  exchange.route(
      a.own.read_only(), [&](int peer) { return a.held(peer); },
      rank == root ? square : Submatrix<T>{},
      [&](int peer) { return peer == root ? square.area : Area{}; });
  return square;
}

}  // namespace kiln::distributed
