#pragma once

// Right-looking, in panels whose width has nothing to do with the layout's blocks. A panel takes
// three rounds of messages:
//
// 1. One rank gathers its diagonal block, and each rank an even slice of its grid row's rows.
// 2. That rank factors the block and broadcasts it. Every rank then solves its slice.
// 3. Each rank gets the solved rows that match its own rows, and its own columns.
//
// The panel before it is first subtracted from this panel's columns alone. A third of the remaining
// update then runs during each round.

#include <cmath>
#include <kiln/distributed/exchange.hpp>
#include <kiln/distributed/matrix.hpp>
#include <kiln/ops/cholesky/teams.hpp>
#include <kiln/ops/triangular/teams.hpp>
#include <kiln/ops/update/teams.hpp>
#include <utility>

namespace kiln::distributed {

template <class Exec, class T>
class Factorisation {
 public:
  Factorisation(Call<Exec>& call, const Matrix<T>& a, int width, const mpi::Options& options)
      : call_(call),
        a_(a),
        n_(a.rows()),
        width_(width),
        exchange_(call, options.transport, options.triangle == Triangle::upper) {}

  void reserve() {
    const Index w = width_;
    const Index rows = a_.own.area.rows.size();
    const Index columns = alone() ? 0 : a_.own.area.columns.size();
    const Index slice = detail::ceil_div(rows, a_.own.area.columns.period);
    const Index out = alone() ? 0 : std::max({rows, 2 * slice, w}) * w;
    const Index in = alone() ? 0 : (rows + std::max(columns, w)) * w;
    const Index panels = alone() ? 1 : 2;
    T* next = call_.template borrow<T>(panels * (rows + columns) * w + w * w + out + in + 1);
    const auto take = [&](Index count) { return std::exchange(next, next + count); };
    for (int i = 0; i < 2; ++i) {
      row_panels_[i] = i < panels ? take(rows * w) : row_panels_[0];
      column_panels_[i] = take(columns * w);
    }
    diagonal_ = take(w * w);
    exchange_.reserve(take(out + in), out, in);
    if (exchange_.is_staged()) call_.open_copier();
    info_ = reinterpret_cast<int*>(take(1));
    call_.zero(diagonal_, w * w);
  }

  // Collective. Returns info.
  int run() {
    for (int first = 0, index = 0; first < n_; first += width_, ++index) {
      const IndexSet step{first, std::min(first + width_, n_)};
      const IndexSet below{step.end, n_};
      const int root = index % call_.ranks();
      subtract({first, alone() ? n_ : step.end});

      const Submatrix<T> row_panel =
          exchange_.submatrix(row_panels_[index % 2], {meet(a_.own.area.rows, below), step});
      const Submatrix<T> slice = row_panel.within(slice_of(call_.rank(), below), step);
      const Submatrix<T> diagonal =
          gather_diagonal(exchange_, a_, step, diagonal_, root, call_.rank());
      exchange_.route(
          a_.own.read_only(), [&](int peer) { return a_.held(peer); }, slice,
          [&](int peer) {
            return Area{slice_of(peer, below), step};
          });
      exchange_.start();
      overlap(below, 0);

      int info = call_.rank() == root ? factor(diagonal.data) : 0;
      exchange_.start_broadcast(diagonal, root, &info);
      overlap(below, 1);
      if (info != 0) return first + info;
      call_.attempt([&] { solve(diagonal.data, slice.data); });

      const Submatrix<T> column_panel =
          alone() ? row_panel
                  : exchange_.submatrix(column_panels_[index % 2],
                                        {meet(a_.own.area.columns, below), step});
      if (!alone()) spread(slice, row_panel, column_panel, below);
      overlap(below, 2);
      if (!alone()) exchange_.copy(row_panel.read_only(), column_panel);
      exchange_.copy(diagonal.read_only(), a_.own);
      exchange_.copy(row_panel.read_only(), a_.own);
      done_ = {row_panel.read_only(), column_panel.read_only()};
    }
    return 0;
  }

 private:
  bool alone() const { return call_.ranks() == 1; }

  IndexSet slice_of(int rank, const IndexSet& below) const {
    const Area held = a_.held(rank);
    const IndexSet rows = meet(held.rows, below);
    const auto each = static_cast<int>(detail::ceil_div(rows.size(), held.columns.period));
    return rows.between(held.columns.place * each, (held.columns.place + 1) * each);
  }

  int factor(const Strided<T, 2>& diagonal) {
    int info = 0;
    call_.attempt([&] {
      const auto matrix = detail::batch_of_one(diagonal);
      dispatch::run(call_.exec, CholeskyProblem<T>{matrix, matrix, row_major(info_, 1)},
                    call_.options);
      call_.download(&info, info_, 1);
      call_.wait();
    });
    return info;
  }

  // x ← x·L⁻ᴴ.
  void solve(const Strided<const T, 2>& l, const Strided<T, 2>& x) const {
    const TrsmProblem<T> p{detail::batch_of_one(l), detail::batch_of_one(x), Side::right,
                           Triangle::lower, Transposition::conjugated};
    if (x.size() > 0) dispatch::run(call_.exec, p, call_.options);
  }

  // What a rank's own grid row has solved reaches `column_panel` from `row_panel`.
  void spread(const Submatrix<T>& slice, const Submatrix<T>& row_panel,
              const Submatrix<T>& column_panel, const IndexSet& below) {
    const IndexSet step = slice.area.columns;
    const auto is_beside = [&](int peer) {
      return a_.held(peer).rows.place == a_.own.area.rows.place;
    };
    const auto solved_by = [&](int peer) { return Area{slice_of(peer, below), step}; };
    exchange_.route(slice.read_only(), solved_by, row_panel, [&](int peer) {
      return Area{a_.held(peer).rows, step};
    });
    exchange_.route(
        slice.read_only(), [&](int peer) { return is_beside(peer) ? Area{} : solved_by(peer); },
        column_panel,
        [&](int peer) {
          return is_beside(peer) ? Area{} : Area{a_.held(peer).columns, step};
        });
    exchange_.start();
  }

  void update(const UpdateProblem<T>& p) const { dispatch::run(call_.exec, p, call_.options); }

  // Subtracts the finished panel from this range of columns.
  void subtract(const IndexSet& columns) {
    const IndexSet depth = done_.row_panel.area.columns;
    const IndexSet rows{columns.begin, n_};
    const Submatrix<T> c = a_.own.within(rows, columns);
    if (depth.size() == 0 || c.area.size() == 0) return;
    call_.attempt([&] {
      update({done_.row_panel.within(rows, depth).data,
              done_.column_panel.within(columns, depth).data, c.data, c.area.rows, c.area.columns});
    });
  }

  // Runs one third of the finished panel's update of `columns`, and finishes the round. A host
  // stops now and then to let MPI work; a GPU leaves the host free for that.
  void overlap(const IndexSet& columns, int third) {
    constexpr int tile = detail::is_host<Exec> ? host::block_order : 128;
    const IndexSet own = meet(a_.own.area.columns, columns);
    const auto tiles = static_cast<int>(detail::ceil_div(own.size(), tile));
    const auto cut = [&](int thirds) {
      return static_cast<int>(std::lround(tiles * (1 - std::sqrt(1 - thirds / 3.0))));
    };
    const Index down = 1 + meet(a_.own.area.rows, columns).size() / tile;
    const int stride = detail::is_host<Exec>
                           ? static_cast<int>(detail::ceil_div(8 * call_.exec.concurrency(), down))
                           : tiles;
    for (int at = cut(third); !alone() && at < cut(third + 1); at += stride) {
      const IndexSet part = own.between(at * tile, std::min(at + stride, cut(third + 1)) * tile);
      subtract({part.begin, part.end});
      exchange_.poll();
    }
    exchange_.finish();
  }

  struct Finished {
    Submatrix<const T> row_panel, column_panel;
  };

  Call<Exec>& call_;
  Matrix<T> a_;
  int n_, width_;
  Exchange<Exec, T> exchange_;
  T *row_panels_[2] = {}, *column_panels_[2] = {}, *diagonal_ = nullptr;
  int* info_ = nullptr;
  Finished done_;
};

}  // namespace kiln::distributed
