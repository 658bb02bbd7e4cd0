#pragma once

// Every rank runs every case, and makes the same data. No case may leave early on one rank alone.

#include <kiln/mpi.hpp>

#include "solve/fixture.hpp"
#include "support/kokkos_views.hpp"
#include "support/scalapack.hpp"

namespace kiln::support {

inline int grid_rows = 1;

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

template <class T>
bool same_everywhere(const T& value) {
  std::vector<T> all(world_size());
  MPI_Allgather(&value, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, MPI_COMM_WORLD);
  return same_bits(all, std::vector<T>(all.size(), value));
}

// A rank's share of a row-major matrix, by ScaLAPACK's rule and none of Kiln's code.
class Share {
 public:
  Share(const mpi::Grid& grid, const mpi::BlockCyclic& m)
      : whole_(m.rows * m.columns),
        pitch_(m.columns),
        rows_(dealt(m.rows, m.row_block, m.first_row, grid.row(), grid.rows())),
        columns_(dealt(m.columns, m.column_block, m.first_column, grid.column(), grid.columns())) {}

  std::array<Index, 2> extents() const {
    return {static_cast<Index>(rows_.size()), static_cast<Index>(columns_.size())};
  }

  template <class T>
  std::vector<T> cut(const std::vector<T>& whole, bool by_columns = false) const {
    std::vector<T> own(rows_.size() * columns_.size());
    for_each(by_columns, [&](Index local, Index global) { own[local] = whole[global]; });
    return own;
  }

  // Collective. It keeps every bit.
  template <class T>
  std::vector<T> join(const std::vector<T>& own, bool by_columns = false) const {
    std::vector<T> whole(whole_);
    for_each(by_columns, [&](Index local, Index global) { whole[global] = own[local]; });
    MPI_Allreduce(MPI_IN_PLACE, whole.data(), static_cast<int>(whole_ * sizeof(T) / 4),
                  MPI_UINT32_T, MPI_BOR, MPI_COMM_WORLD);
    return whole;
  }

 private:
  static std::vector<Index> dealt(Index count, Index size, int first, int place, int places) {
    std::vector<Index> own;
    for (Index index = 0; index < count; ++index) {
      if ((first + index / size) % places == place) own.push_back(index);
    }
    return own;
  }

  template <class Visit>
  void for_each(bool by_columns, const Visit& visit) const {
    const auto [m, n] = extents();
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < n; ++j)
        visit(by_columns ? j * m + i : i * n + j, rows_[i] * pitch_ + columns_[j]);
    }
  }

  Index whole_, pitch_;
  std::vector<Index> rows_, columns_;
};

class World : public testing::Test {
 protected:
  const Target& target() const { return *target_; }
  static bool is_last() { return world_rank() == world_size() - 1; }

  const Instance instance;
  const Exec exec = instance.exec;
  const mpi::Grid grid{MPI_COMM_WORLD, grid_rows, world_size() / grid_rows};

 private:
  std::unique_ptr<Target> target_ = make_kokkos_target(instance, {});
};

// A matrix on the execution space, spread over a grid.
template <class T>
struct Spread {
  mpi::BlockCyclic layout;
  Share share;
  Array<T, 2> own;

  Spread(const Target& target, const mpi::Grid& grid, const mpi::BlockCyclic& m,
         const std::vector<T>& whole, Layout order = Layout::padded_left)
      : layout(m), share(grid, m), own(target, share.extents(), order) {
    own.set(share.cut(whole));
  }

  auto local() const { return view(*own); }
  std::vector<T> whole() const { return share.join(own.get()); }
};

}  // namespace kiln::support
