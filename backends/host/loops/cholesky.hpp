#pragma once

#include "loops/cholesky_batch.hpp"
#include "loops/cholesky_panel.hpp"

namespace kiln::host {
namespace {

// to = from − a·bᵀ, where `least` ≤ j − i ≤ `most`.
template <class T>
void subtract_band(const Strided<const T, 2>& a, const Strided<const T, 2>& b, Index least,
                   Index most, const Strided<const T, 2>& from, const Strided<T, 2>& to,
                   T* strips) {
  const Index m = to.extent[0];
  const Index n = to.extent[1];
  const Index depth = detail::ceil_div(a.extent[1], detail::ceil_div(a.extent[1], product_depth));
  const Strided<const T, 2> so_far = to;
  for_each_patch(
      a, b, depth, strips,
      [&](Index i, Index j, Index k, const T* strip, const T* panel, Index piece) {
        const Strided<const T, 2>& source = k == 0 ? from : so_far;
        const Index rows = smaller(patch_rows, m - i);
        const Index columns = std::min({Index{panel_width<T>}, n - j, i + rows + most - j});
        if (columns <= 0 || j + columns - 1 - i < least) return;
        if (rows == patch_rows && columns % lanes<T> == 0 && j - (i + rows - 1) >= least &&
            j + columns - 1 - i <= most && source.stride[1] == 1 && to.stride[1] == 1) {
          return add_product<T>(strip, panel, piece, columns, -1, {&source(i, j), source.stride[0]},
                                {&to(i, j), to.stride[0]});
        }
        alignas(line_bytes) T sums[patch_rows][panel_width<T>];
        add_product<T>(strip, panel, piece, columns, 1, lines_of_zeros<T>(),
                       {sums[0], panel_width<T>});
        for (Index row = i; row < i + rows; ++row) {
          const Index end = smaller(j + columns, row + most + 1);
          for (Index at = std::max(j, row + least); at < end; at += lanes<T>) {
            store_some(&to(row, at),
                       load_some(&source(row, at), end - at, source.stride[1]) -
                           load_some(&sums[row - i][at - j], end - at),
                       end - at, to.stride[1]);
          }
        }
      });
}

// Up to a vector's worth of matrices from `first` on.
template <class Element>
Strided<Element, 3> group_at(const Strided<Element, 3>& batch, Index first) {
  return part_of_batch(batch, first, lanes<std::remove_const_t<Element>>);
}

// Of the group at `first`, if it exists and its matrices are dense.
template <class Element>
Prefetcher group_prefetcher(const Strided<Element, 3>& batch, Index first) {
  const Index n = batch.extent[1];
  if (first >= batch.extent[0] || batch.stride[1] * batch.stride[2] != n) return {};
  const auto group = group_at(batch, first);
  return {Strided<Element, 2>{group.data, {group.extent[0], n * n}, {group.stride[0], 1}}, n};
}

template <class T>
struct Factors final : CholeskyLoops<T> {
  static constexpr Index height = RowPanel<T>::width;

  int lanes() const override { return host::lanes<T>; }

  void factor_batch(const CholeskyProblem<T>& p, void* room) const override {
    MatrixLanes<T> matrices(room, p.l.extent[1]);
    for (Index first = 0; first < p.l.extent[0]; first += lanes()) {
      matrices.read(group_at(p.a, first));
      matrices.factor(group_prefetcher(p.a, first + lanes()),
                      p.l.data == p.a.data ? Prefetcher{} : group_prefetcher(p.l, first));
      matrices.write(group_at(p.l, first), p.other, segment(p.info, first, lanes()));
    }
  }

  int factor(const Strided<const T, 2>& from, const Strided<T, 2>& to, void* room) const override {
    const Index n = to.extent[0];
    RowPanel<T> panel(room, n);
    for (Index i = 0; i < n; i += height) {
      if (i > 0) {
        panel.solve(to, block(from, i, 0, height, i), block(to, i, 0, height, i),
                    next_rows(from, i, i + 2 * height, i));
      }
      const int info =
          panel.factor(i, block(from, i, i, height, height), block(to, i, i, height, height));
      if (info != 0) return info;
    }
    return 0;
  }

  void solve(const Strided<const T, 2>& l, const Strided<const T, 2>& from, const Strided<T, 2>& to,
             void* room) const override {
    const Index n = l.extent[0];
    RowPanel<T> panel(room, n);
    panel.invert_diagonal(l);
    for (Index i = 0; i < to.extent[0]; i += height)
      panel.solve(l, block(from, i, 0, height, n), block(to, i, 0, height, n),
                  next_rows(from, i, n, n));
  }

  void update(const Strided<const T, 2>& a, const Strided<const T, 2>& b, Index lead,
              const Strided<const T, 2>& from, const Strided<T, 2>& to, void* room) const override {
    T* const strips = static_cast<T*>(room);
    if (to.stride[1] <= to.stride[0])
      return subtract_band(a, b, -to.extent[0], lead, from, to, strips);
    subtract_band(b, a, -lead, to.extent[0], transposed(from), transposed(to), strips);
  }

 private:
  // Of the panel after the one at `row`, in the time that `solved` columns take.
  static Prefetcher next_rows(const Strided<const T, 2>& from, Index row, Index columns,
                              Index solved) {
    if (row + height >= from.extent[0]) return {};
    return {block(from, row + height, 0, height, columns), solved / patch_rows};
  }
};

}  // namespace
}  // namespace kiln::host
