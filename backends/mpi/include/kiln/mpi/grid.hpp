#pragma once

#include <kiln/base/index_set.hpp>
#include <kiln/distributed/agreement.hpp>
#include <kiln/distributed/blacs.hpp>
#include <memory>

namespace kiln::mpi {

/// How a matrix is dealt to a grid: a ScaLAPACK descriptor without its pitch. Block
/// (i, j) belongs to the grid's row (first_row + i) % rows and column (first_column + j) % columns.
struct BlockCyclic {
  Index rows = 0;
  Index columns = 0;
  Index row_block = 0;
  Index column_block = row_block;
  int first_row = 0;
  int first_column = 0;
  /// The BLACS context, or -1 for none. Where BLACS is linked, a call refuses a `Grid` that differs
  /// from it.
  int context = -1;

  /// Reads a descriptor of type 1, or of type 2 if its first block is like the others. Throws
  /// std::invalid_argument for any other, and on a rank outside the descriptor's grid.
  static BlockCyclic from_descriptor(const int* descriptor) {
    const detail::Checker c("kiln::mpi::BlockCyclic::from_descriptor");
    const int* volatile d = descriptor;  // GCC would warn that type 2 reads past a type 1.
    c.require(d != nullptr, "the descriptor is null");
    c.require(d[1] >= 0, "the context is ", d[1], ", so this rank is not in the matrix's grid");
    c.require(d[0] == 1 || d[0] == 2, "the descriptor's type is ", d[0],
              "; only 1 and 2 describe a dense block-cyclic matrix");
    if (d[0] == 1) return {d[2], d[3], d[4], d[5], d[6], d[7], d[1]};
    c.require(d[4] == d[6] && d[5] == d[7], "the first block is ", d[4], " x ", d[5],
              " but the others are ", d[6], " x ", d[7], "; they must be alike");
    return {d[2], d[3], d[6], d[7], d[8], d[9], d[1]};
  }
};

/// How ranks fill a grid: BLACS's "Row" and "Col".
enum class Order { by_rows, by_columns };

/// The ranks of a communicator as a rectangle. Making one is collective, and so is destroying its
/// last copy. It has a duplicate of the communicator, so Kiln's messages never meet the caller's.
/// It serves one call at a time.
class Grid {
 public:
  Grid(MPI_Comm communicator, int rows, int columns, Order order = Order::by_rows)
      : rows_(rows), columns_(columns), order_(order) {
    distributed::Agreement all("kiln::mpi::Grid", communicator);
    all.attempt([&] {
      all.checker().require(rows > 0 && Index{rows} * columns == all.ranks(), "a grid of ", rows,
                            " x ", columns, " does not hold the communicator's ", all.ranks(),
                            " ranks");
    });
    all.agree({{"the grid's rows", rows}, {"the grid's order", static_cast<Index>(order), false}});
    rank_ = all.rank();
    MPI_Comm own = MPI_COMM_NULL;
    distributed::check_mpi(MPI_Comm_dup(communicator, &own));
    comm_.reset(new MPI_Comm(own), [](MPI_Comm* held) {
      if (distributed::mpi_is_running()) MPI_Comm_free(held);
      delete held;
    });
  }

  /// The grid of a BLACS context that `blacs_gridinit` made from all of this communicator.
  static Grid from_blacs(MPI_Comm communicator, int context) {
    distributed::Agreement all("kiln::mpi::Grid::from_blacs", communicator);
    const auto own = distributed::blacs_place(context);
    all.attempt([&] {
      all.checker().require(own.has_value(), "context ", context,
                            " does not hold this rank, or the program does not link BLACS");
    });
    all.agree();
    bool by_rows = true;
    bool by_columns = true;
    const std::vector<distributed::BlacsPlace> places =
        all.gather(own.value_or(distributed::BlacsPlace{}));
    for (int rank = 0; rank < all.ranks(); ++rank) {
      const auto [rows, columns, row, column] = places[rank];
      by_rows = by_rows && row * columns + column == rank;
      by_columns = by_columns && column * rows + row == rank;
    }
    all.checker().require(by_rows || by_columns,
                          "the communicator's ranks fill the context's grid ",
                          "neither by rows nor by columns; reorder them with MPI_Comm_split");
    return {communicator, places[0].rows, places[0].columns,
            by_rows ? Order::by_rows : Order::by_columns};
  }

  // No moves, which would leave a grid without its communicator.
  Grid(const Grid&) = default;
  Grid& operator=(const Grid&) = default;

  MPI_Comm comm() const { return *comm_; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }
  int row_of(int rank) const { return order_ == Order::by_rows ? rank / columns_ : rank % rows_; }
  int column_of(int rank) const {
    return order_ == Order::by_rows ? rank % columns_ : rank / rows_;
  }
  int row() const { return row_of(rank_); }
  int column() const { return column_of(rank_); }

  /// The rows of a matrix that this rank holds: `size()` of them, and local row i is row `at(i)`.
  /// Not collective.
  IndexSet own_rows(const BlockCyclic& m) const { return rows_of(rank_, m); }
  IndexSet own_columns(const BlockCyclic& m) const { return columns_of(rank_, m); }

  IndexSet rows_of(int rank, const BlockCyclic& m) const {
    return dealt("rows", m.rows, m.row_block, m.first_row, row_of(rank), rows_);
  }
  IndexSet columns_of(int rank, const BlockCyclic& m) const {
    return dealt("columns", m.columns, m.column_block, m.first_column, column_of(rank), columns_);
  }

 private:
  static IndexSet dealt(const char* lines, Index count, Index block, int first, int place,
                        int period) {
    constexpr Index most = Index{1} << 30;
    const detail::Checker c("kiln::mpi::BlockCyclic");
    c.require(count >= 0 && count <= most, "it has ", count, " ", lines, ", and may have 0 to ",
              most);
    c.require(block > 0, "its blocks have ", block, " ", lines);
    c.require(first >= 0 && first < period, "its first block is at ", first, " of the grid's ",
              period, " ", lines);
    return {0, static_cast<int>(count), static_cast<int>(std::min(block, most)), period,
            (place - first + period) % period};
  }

  int rows_, columns_;
  Order order_;
  int rank_ = 0;
  std::shared_ptr<MPI_Comm> comm_;
};

}  // namespace kiln::mpi
