#pragma once

// The factor stays where it is. Each rank keeps the sums of its own products with the unknowns so
// far. In a step, one rank adds those up for a panel's rows, solves the diagonal block, and
// broadcasts the new unknowns. Right-hand sides go through in groups as wide as a panel.

#include <kiln/distributed/exchange.hpp>
#include <kiln/distributed/matrix.hpp>
#include <kiln/ops/gemm/teams.hpp>
#include <kiln/ops/triangular/teams.hpp>
#include <utility>

namespace kiln::distributed {

template <class Exec, class T>
class Substitution {
 public:
  Substitution(Call<Exec>& call, const Matrix<const T>& l, const Matrix<T>& b, int width,
               const mpi::Options& options)
      : call_(call),
        l_(l),
        b_(b),
        width_(width),
        is_upper_(options.triangle == Triangle::upper),
        exchange_(call, options.transport, false) {}

  void reserve() {
    const Index w = width_;
    const Index group = std::min(width_, b_.own.area.columns.end);
    const Index lines = std::max(l_.own.area.rows.size(), l_.own.area.columns.size());
    const Index message = call_.ranks() == 1 ? 0 : w * w;
    T* next = call_.template borrow<T>((lines + 2 * w) * group + w * w + 2 * message);
    const auto take = [&](Index count) { return std::exchange(next, next + count); };
    sums_ = take(lines * group);
    unknowns_ = take(w * group);
    factors_ = take(w * group);
    square_ = take(w * w);
    exchange_.reserve(take(2 * message), message, message);
    call_.zero(square_, w * w);
  }

  // Collective.
  void run() {
    const int columns = b_.own.area.columns.end;
    for (int first = 0; first < columns && l_.rows() > 0; first += width_) {
      for (const Sweeps way : {Sweeps::forward, Sweeps::backward})
        sweep(way, {first, std::min(first + width_, columns)});
    }
  }

 private:
  Submatrix<T> cleared(T* memory, const Area& area) {
    call_.attempt([&] { call_.zero(memory, area.size()); });
    return exchange_.submatrix(memory, area);
  }

  void sweep(Sweeps way, const IndexSet& group) {
    const bool forward = way == Sweeps::forward;
    const int n = l_.rows();
    const Submatrix<const T> triangle =
        forward ? l_.own : Submatrix<const T>{transposed(l_.own.data), l_.own.area.transposed()};
    const Submatrix<T> sums = cleared(sums_, {triangle.area.rows, group});
    const auto steps = static_cast<int>(detail::ceil_div(n, width_));
    for (int turn = 0; turn < steps; ++turn) {
      const int first = (forward ? turn : steps - 1 - turn) * width_;
      const IndexSet step{first, std::min(first + width_, n)};
      const Submatrix<T> x = cleared(unknowns_, {step, group});
      exchange_.copy(sums.read_only(), x);
      exchange_.copy(b_.own.read_only(), x, Put::add);
      solve_block(way, x, turn % call_.ranks());
      exchange_.copy(x.read_only(), b_.own);

      const IndexSet rest = forward ? IndexSet{step.end, n} : IndexSet{0, first};
      const Submatrix<const T> panel = triangle.within(rest, step);
      if (panel.area.size() == 0) continue;
      const Submatrix<T> own = exchange_.submatrix(factors_, {panel.area.columns, group});
      exchange_.copy(x.read_only(), own);
      const GemmProblem<T, T> product{panel.data, own.data, sums.within(rest, group).data,
                                      -1,         1,        {forward == is_upper_, false}};
      call_.attempt([&] { dispatch::run(call_.exec, product, call_.options); });
    }
  }

  // From each rank's terms of a panel's right-hand sides to all of its unknowns.
  void solve_block(Sweeps way, const Submatrix<T>& x, int root) {
    const Submatrix<T> square =
        gather_diagonal(exchange_, l_, x.area.rows, square_, root, call_.rank());
    exchange_.start();
    exchange_.finish();
    exchange_.reduce(x, root);
    const auto l = detail::batch_of_one(square.data);
    const TrsmProblem<T> p = detail::trsm_of(
        CholeskySolveProblem<T>{is_upper_ ? transposed(l) : l, detail::batch_of_one(x.data),
                                is_upper_ ? Triangle::upper : Triangle::lower},
        way);
    if (call_.rank() == root) call_.attempt([&] { dispatch::run(call_.exec, p, call_.options); });
    exchange_.start_broadcast(x, root);
    exchange_.finish();
  }

  Call<Exec>& call_;
  Matrix<const T> l_;
  Matrix<T> b_;
  int width_;
  bool is_upper_;  // Then `l_` is Uᵀ, the conjugate of L.
  Exchange<Exec, T> exchange_;
  T *sums_ = nullptr, *unknowns_ = nullptr, *factors_ = nullptr, *square_ = nullptr;
};

}  // namespace kiln::distributed
