#pragma once

// trsm and trmm by halves: each half of the rows has its own triangle, and the later half a product
// with the earlier. Nearly all the work is then in products.

#include "blocks/update.hpp"
#include "triangular/panel.hpp"

namespace kiln::host {
namespace {

template <class T>
class ByHalves {
 public:
  static constexpr Index narrow_leaf = 8;

  // Without `work`, the columns go one by one.
  ByHalves(const Sweep<T>& sweep, const Strided<T, 2>& b, void* work, NextTask& next)
      : sweep_(sweep), b_(b), work_(work), next_(next) {}

  void apply(Index first, Index count) const {
    if (count <= (work_ == nullptr ? narrow_leaf : panel_order)) return apply_leaf(first, count);
    const Index front =
        round_up(count / 2, work_ == nullptr ? narrow_leaf : Index{panel_bytes / sizeof(T)});
    const Rows halves[] = {{first, front}, {first + front, count - front}};
    const Rows early = halves[sweep_.upper ? 1 : 0];
    const Rows late = halves[sweep_.upper ? 0 : 1];
    sweep_.solves ? apply(early.first, early.count) : apply(late.first, late.count);
    add_products(early, late);
    sweep_.solves ? apply(late.first, late.count) : apply(early.first, early.count);
  }

 private:
  struct Rows {
    Index first, count;
  };

  void add_products(Rows early, Rows late) const {
    const T sign = sweep_.solves ? -1 : 1;
    const auto a = block(sweep_.a, late.first, early.first, late.count, early.count);
    const Strided<const T, 2> x = transposed(segment(b_, early.first, early.count));
    const auto y = segment(b_, late.first, late.count);
    if (work_ == nullptr) {
      for (Index j = 0; j < b_.extent[1]; ++j)
        add_vector(sign, a, slice(x, j), slice(transposed(y), j));
      return;
    }
    // By columns, it is x that is packed.
    const Index height = detail::lies_by_rows(y) ? packed_rows : late.count;
    for (Index i = 0; i < late.count; i += height) {
      const auto to = segment(y, i, height);
      const Update<T> update{sign, segment(a, i, height), x, b_.extent[1], to, to};
      sweep_.solves ? add_product<Summation::blocked>(update, work_)
                    : add_product_within_rule(update, sweep_.a.extent[0], work_);
    }
  }

  void apply_leaf(Index first, Index count) const {
    Sweep<T> leaf = sweep_;
    leaf.a = block(sweep_.a, first, first, count, count);
    Strided<T, 2> b = segment(b_, first, count);
    if (work_ != nullptr) return SidesPanel<T>(leaf, work_, next_).apply(b);
    next_.advance();
    const Strided<const T, 2> l = leaf.upper ? detail::reversed(leaf.a) : leaf.a;
    if (leaf.upper) b = detail::upside_down(b);
    // With a constant count, the sums stay in registers.
    count == narrow_leaf ? apply_one_by_one(l, b, narrow_leaf) : apply_one_by_one(l, b, count);
  }

  KILN_INLINE void apply_one_by_one(const Strided<const T, 2>& l, const Strided<T, 2>& b,
                                    Index count) const {
    const bool solves = sweep_.solves;
    T pivots[narrow_leaf];
    for (Index i = 0; i < count; ++i) pivots[i] = sweep_.unit ? 1 : solves ? 1 / l(i, i) : l(i, i);
    for (Index j = 0; j < b.extent[1]; ++j) {
      T sum[narrow_leaf] = {};
      KILN_UNROLLED
      for (Index k = 0; k < narrow_leaf; ++k) {
        if (k >= count) break;
        const T x = solves ? (b(k, j) - sum[k]) * pivots[k] : b(k, j);
        b(k, j) = solves ? x : sum[k] + pivots[k] * x;
        KILN_UNROLLED
        for (Index i = k + 1; i < narrow_leaf; ++i) {
          if (i < count) sum[i] += l(i, k) * x;
        }
      }
    }
  }

  Sweep<T> sweep_;
  Strided<T, 2> b_;
  void* work_;
  NextTask& next_;
};

}  // namespace
}  // namespace kiln::host
