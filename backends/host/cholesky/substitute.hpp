#pragma once

// Substitution by halves: solve one half of the unknowns, subtract their products, and solve the
// other. Nearly all the work is then in products.

#include "blocks/subtract.hpp"

namespace kiln::host {
namespace {

template <class T>
class Substitution {
 public:
  // `triangle` is lower, or upper to go backward.
  Substitution(const Strided<const T, 2>& triangle, bool backward, const Strided<T, 2>& b,
               void* work)
      : triangle_(triangle), backward_(backward), b_(b), room_(work) {}

  void solve(Index first, Index count) const {
    if (count <= leaf) return solve_leaf(first, count);
    const Index front = round_up(count / 2, leaf);
    const Rows halves[] = {{first, front}, {first + front, count - front}};
    const Rows early = halves[backward_ ? 1 : 0];
    const Rows late = halves[backward_ ? 0 : 1];
    solve(early.first, early.count);
    subtract(early, late);
    solve(late.first, late.count);
  }

 private:
  static constexpr Index leaf = 8;

  struct Rows {
    Index first, count;
  };

  void subtract(Rows solved, Rows from) const {
    const auto a = block(triangle_, from.first, solved.first, from.count, solved.count);
    const Strided<const T, 2> x = transposed(segment(b_, solved.first, solved.count));
    const auto y = segment(b_, from.first, from.count);
    if (b_.extent[1] < wide_columns) {
      for (Index j = 0; j < b_.extent[1]; ++j)
        subtract_vector(a, slice(x, j), slice(transposed(y), j));
      return;
    }
    for (Index i = 0; i < from.count; i += substitution_block) {
      const auto to = segment(y, i, substitution_block);
      subtract_product<T>(segment(a, i, substitution_block), x, b_.extent[1], to, to, room_);
    }
  }

  // Many right-hand sides lie in the lanes.
  void solve_leaf(Index first, Index count) const {
    Strided<const T, 2> l = block(triangle_, first, first, count, count);
    Strided<T, 2> b = segment(b_, first, count);
    if (backward_) {
      l = detail::backward_form(transposed(l));
      b = detail::upside_down(b);
    }
    T inverse[leaf];
    for (Index i = 0; i < count; ++i) inverse[i] = 1 / l(i, i);
    const Index columns = b.extent[1];
    for (Index j = 0; j < columns && columns < wide_columns; ++j) {
      T sum[leaf] = {};
      for (Index k = 0; k < count; ++k) {
        const T x = b(k, j) = (b(k, j) - sum[k]) * inverse[k];
        for (Index i = k + 1; i < count; ++i) sum[i] += l(i, k) * x;
      }
    }
    for (Index j = 0; j < columns && columns >= wide_columns; j += lanes<T>) {
      Vec<T> x[leaf];
      for (Index i = 0; i < count; ++i) {
        Vec<T> sum = zeros<T>();
        for (Index k = 0; k < i; ++k) sum = multiply_add(broadcast(l(i, k)), x[k], sum);
        x[i] = (load_some(&b(i, j), columns - j, b.stride[1]) - sum) * broadcast(inverse[i]);
        store_some(&b(i, j), x[i], columns - j, b.stride[1]);
      }
    }
  }

  Strided<const T, 2> triangle_;
  bool backward_;
  Strided<T, 2> b_;
  void* room_;
};

}  // namespace
}  // namespace kiln::host
