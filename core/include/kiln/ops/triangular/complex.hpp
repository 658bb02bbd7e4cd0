#pragma once

// A triangle is embedded in a real one of twice the order, each entry as
//
//   ⎡ re  −im ⎤
//   ⎣ im   re ⎦
//
// and the rows of b are split in two. The real trsm or trmm then does just the complex one's
// arithmetic (F. G. Van Zee's 1m method, SIAM J. Sci. Comput. 42, 2020). One im of each diagonal
// entry lies outside the real triangle. So trsm first scales each row to make its diagonal real,
// and trmm adds that product last. Beyond one block, strips of rows are joined by products.

#include <kiln/induced/padding.hpp>
#include <kiln/ops/gemm/complex.hpp>
#include <kiln/ops/triangular/strip.hpp>
#include <kiln/team/triangular.hpp>

namespace kiln::induced {

// A form whose batch is not mixed, beside its real matrices.
template <class T>
struct Embedding {
  detail::LeftForm<T> p;
  Strided<Real<T>, 3> triangle, sides;

  KILN_FUNCTION T entry(Index at, Index i, Index j) const {
    return i == j && p.unit ? T{1} : conjugate(load(p.a(at, i, j)), p.conjugated);
  }
  KILN_FUNCTION T row_factor(Index at, Index i) const {
    return p.solves() ? ieee::phase_remover(entry(at, i, i)) : T{1};
  }
};

template <class T>
struct EmbedTriangle : Embedding<T> {
  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    if (this->p.upper ? j < i : j > i) return;
    T value = ieee::multiply(this->row_factor(at, i), this->entry(at, i, j));
    if (i == j && this->p.solves()) value.im = 0;
    const auto& to = this->triangle;
    to(at, 2 * i, 2 * j) = value.re;
    to(at, 2 * i, 2 * j + 1) = -value.im;
    to(at, 2 * i + 1, 2 * j) = value.im;
    to(at, 2 * i + 1, 2 * j + 1) = value.re;
  }
};

// `sides` may be b itself.
template <class T>
struct SplitSides : Embedding<T> {
  bool in_place;

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    const T factor = this->row_factor(at, i);
    if (in_place && ieee::is_one(factor) && ieee::is_one(this->p.alpha)) return;
    const T value =
        ieee::multiply(factor, ieee::multiply(this->p.alpha, load(this->p.b(at, i, j))));
    this->sides(at, 2 * i, j) = value.re;
    this->sides(at, 2 * i + 1, j) = value.im;
  }
};

template <class T>
struct JoinSides : Embedding<T> {
  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    const detail::LeftForm<T>& form = this->p;
    T value = {this->sides(at, 2 * i, j), this->sides(at, 2 * i + 1, j)};
    const Real<T> im = form.solves() ? 0 : this->entry(at, i, i).im;
    if (!ieee::is_zero(im)) {
      const T b = ieee::multiply(form.alpha, load(form.b(at, i, j)));
      value += form.upper ? T{0, im * b.re} : T{-im * b.im, 0};
    }
    store(form.b(at, i, j), value);
  }
};

// A thread takes a right-hand side of a tiny matrix.
template <TriangularKind Kind, class T>
struct ApplyToColumn {
  detail::LeftForm<T> p;

  KILN_FUNCTION void operator()(Index at, Index /*row*/, Index j) const {
    detail::apply_triangle<Kind>(detail::OneThread{}, p, at, j, 1);
  }
};

// What is known of a triangle's diagonal.
enum class Pivots { any, real };

// A solve takes right-hand sides that lie by columns where they are.
template <TriangularKind Kind, class Machine, class T>
void apply_embedded(Steps<Machine> steps, Embedding<T> e, Pivots pivots) {
  using R = Real<T>;
  const Entries b = Entries::of(e.p.b);
  const bool in_place = e.p.solves() && lies_split(e.p.b);
  e.sides = in_place ? as_split(e.p.b)
                     : steps.template take<R>({b.batch, 2 * b.rows, b.columns, b.order});
  if (!in_place || !ieee::is_one(e.p.alpha) || (pivots == Pivots::any && !e.p.unit))
    steps.for_each("kiln::complex::split", b, SplitSides<T>{e, in_place});
  steps.call(TriangularProblem<Kind, R>{e.triangle, e.sides, Side::left,
                                        e.p.upper ? Triangle::upper : Triangle::lower});
  if (!in_place) steps.for_each("kiln::complex::join", b, JoinSides<T>{e});
}

// For an order within the limits.
template <TriangularKind Kind, class Machine, class T>
void apply_block(const Steps<Machine>& steps, const detail::LeftForm<T>& p, Pivots pivots) {
  const Index n = p.order();
  const Index side = steps.limits().side;
  const bool copies = !p.solves() || !lies_split(p.b);
  const Index widest = copies ? std::min(p.columns(), side * side / n) : p.columns();
  const bool is_shared = p.a.stride[0] == 0;
  const Index bytes = n * ((is_shared ? 0 : 2 * n) + (copies ? widest : 0)) * Index{sizeof(T)};
  steps.for_each_group(p.batch(), bytes, [&](Index first, Index count) {
    Steps<Machine> own = steps;
    Embedding<T> e{p, {}, {}};
    e.p.a = segment(p.a, first, count);
    const Entries a = Entries::of(segment(e.p.a, 0, is_shared ? 1 : count));
    e.triangle = own.template take<Real<T>>({a.batch, 2 * n, 2 * n, a.order});
    own.for_each("kiln::complex::embed", a.only(p.upper ? Triangle::upper : Triangle::lower),
                 EmbedTriangle<T>{e});
    e.triangle.extent[0] = count;
    if (is_shared) e.triangle.stride[0] = 0;
    for_each_block(p.columns(), widest, 1, [&](Index column, Index width) {
      e.p.b = block(segment(p.b, first, count), 0, column, n, width);
      apply_embedded<Kind>(own, e, pivots);
    });
  });
}

// For a batch that is not mixed.
template <TriangularKind Kind, class Machine, class T>
void apply(const Steps<Machine>& steps, const detail::LeftForm<T>& p, Pivots pivots = Pivots::any) {
  const Index n = p.order();
  if (n <= steps.limits().side && !ieee::is_zero(p.alpha))
    return apply_block<Kind>(steps, p, pivots);
  multiply(steps, Product<T>{{}, {}, p.b, 0, p.alpha, {}});
  if (ieee::is_zero(p.alpha)) return;
  const Index strips = ceil_div(n, steps.limits().side);
  const Index rows = ceil_div(ceil_div(n, strips), block_step) * block_step;
  for (Index at = 0; at < strips; ++at) {
    const auto strip =
        detail::strip_of(p, (p.upper == p.solves() ? strips - 1 - at : at) * rows, rows);
    if (p.solves()) apply_block<Kind>(steps, strip.diagonal, pivots);
    run(steps, strip.rest);
    if (!p.solves()) apply_block<Kind>(steps, strip.diagonal, pivots);
  }
}

template <class Machine, TriangularKind Kind, class T>
void run(const Steps<Machine>& steps, const TriangularProblem<Kind, T>& problem) {
  detail::LeftForm<T> p = detail::form_of(problem);
  if (p.is_empty()) return;
  const Index tiny = steps.limits().direct_triangle;
  if (p.order() > tiny) {
    if (!p.mixed) return apply<Kind>(steps, p);
    for_each_padded_group<T>(
        steps, p.mixed, tiny, p.columns(), [&](Steps<Machine> own, const auto& group) {
          detail::LeftForm<T> padded = p;
          padded.mixed = {};
          padded.a = pad<T>(own, {p.a, group, p.upper ? Shape::upper : Shape::lower});
          padded.b = pad<T>(own, {p.b, group, Shape::sides});
          apply<Kind>(own, padded);
          unpad(own, padded.b, {p.b, group, Shape::sides});
        });
    const Index done = detail::count_above(p.mixed, tiny);
    if (done == p.batch()) return;
    p.mixed = detail::members_from(p.mixed, done);
  }
  const bool batch_fastest = Entries::order_of(p.b) == Entries::batch_fastest;
  steps.for_each(
      "kiln::complex::columns",
      {p.batch(), 1, p.columns(), batch_fastest ? Entries::batch_fastest : Entries::by_rows},
      ApplyToColumn<Kind, T>{p});
}

}  // namespace kiln::induced
