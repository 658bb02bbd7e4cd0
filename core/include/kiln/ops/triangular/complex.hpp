#pragma once

// A triangle is embedded in a real one of twice the order, each entry as
//
//   ⎡ re  −im ⎤
//   ⎣ im   re ⎦
//
// and the rows of b are split in two. The real trsm or trmm then does just the complex one's
// arithmetic (F. G. Van Zee's 1m method, SIAM J. Sci. Comput. 42, 2020). The −im on the diagonal
// lies outside the real triangle. So trsm first scales each row to make its diagonal real, and
// trmm adds that product last. Beyond one block, strips of rows are joined by products.

#include <kiln/induced/padding.hpp>
#include <kiln/ops/gemm/complex.hpp>
#include <kiln/ops/triangular/strip.hpp>
#include <kiln/team/triangular.hpp>

namespace kiln::induced {

// A lower form, of a batch that is not mixed, beside its real matrices.
template <class T>
struct Embedding {
  detail::LeftForm<T> p;
  Strided<Real<T>, 3> triangle, sides;

  KILN_FUNCTION T entry(Index at, Index i, Index j) const {
    return i == j && p.unit ? T{1} : conjugate(load(p.a(at, i, j)), p.conjugated);
  }
  KILN_FUNCTION T scaled_as_row(Index at, Index i, T value) const {
    if (!p.solves()) return value;
    const T pivot = entry(at, i, i);
    return ieee::is_zero(pivot.im) ? value : ieee::phase_remover(pivot) * value;
  }
};

template <class T>
struct EmbedTriangle : Embedding<T> {
  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    if (j > i) return;
    T value = this->scaled_as_row(at, i, this->entry(at, i, j));
    if (i == j && this->p.solves()) value.im = 0;
    const auto& to = this->triangle;
    to(at, 2 * i, 2 * j) = value.re;
    to(at, 2 * i, 2 * j + 1) = -value.im;
    to(at, 2 * i + 1, 2 * j) = value.im;
    to(at, 2 * i + 1, 2 * j + 1) = value.re;
  }
};

template <class T>
struct SplitSides : Embedding<T> {
  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    const T value =
        this->scaled_as_row(at, i, ieee::multiply(this->p.alpha, load(this->p.b(at, i, j))));
    this->sides(at, 2 * i, j) = value.re;
    this->sides(at, 2 * i + 1, j) = value.im;
  }
};

template <class T>
struct JoinSides : Embedding<T> {
  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    T& b = this->p.b(at, i, j);
    T value = {this->sides(at, 2 * i, j), this->sides(at, 2 * i + 1, j)};
    if (!this->p.solves()) {
      const Real<T> im = this->entry(at, i, i).im;
      if (!ieee::is_zero(im)) value.re -= im * ieee::multiply(this->p.alpha, load(b)).im;
    }
    store(b, value);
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

template <class T>
Strided<T, 3> rows_reversed(Strided<T, 3> x) {
  x.data += (x.extent[1] - 1) * x.stride[1];
  x.stride[1] = -x.stride[1];
  return x;
}

// For an order within the limits.
template <TriangularKind Kind, class Machine, class T>
void apply_block(const Steps<Machine>& steps, detail::LeftForm<T> p) {
  using R = Real<T>;
  if (p.upper) {
    p.a = transposed(rows_reversed(transposed(rows_reversed(p.a))));
    p.b = rows_reversed(p.b);
  }
  const Index n = p.order();
  const Index side = steps.limits().side;
  const Index widest = std::min(p.columns(), side * side / n);
  const bool is_shared = p.a.stride[0] == 0;
  const Index bytes = n * ((is_shared ? 0 : 2 * n) + widest) * Index{sizeof(T)};
  steps.for_each_group(p.batch(), bytes, [&](Index first, Index count) {
    Steps<Machine> own = steps;
    Embedding<T> e{p, {}, {}};
    e.p.a = segment(p.a, first, count);
    const Entries a = Entries::of(segment(e.p.a, 0, is_shared ? 1 : count));
    e.triangle = own.template take<R>({a.batch, 2 * n, 2 * n, a.order});
    own.for_each("kiln::complex::embed", a, EmbedTriangle<T>{e});
    e.triangle.extent[0] = count;
    if (is_shared) e.triangle.stride[0] = 0;
    for_each_block(p.columns(), widest, 1, [&](Index column, Index width) {
      e.p.b = block(segment(p.b, first, count), 0, column, n, width);
      const Entries b = Entries::of(e.p.b);
      e.sides = Steps<Machine>(own).template take<R>({count, 2 * n, width, b.order});
      own.for_each("kiln::complex::split", b, SplitSides<T>{e});
      own.call(TriangularProblem<Kind, R>{e.triangle, e.sides});
      own.for_each("kiln::complex::join", b, JoinSides<T>{e});
    });
  });
}

// For a batch that is not mixed.
template <TriangularKind Kind, class Machine, class T>
void apply(const Steps<Machine>& steps, const detail::LeftForm<T>& p) {
  const Index n = p.order();
  if (n <= steps.limits().side && !ieee::is_zero(p.alpha)) return apply_block<Kind>(steps, p);
  multiply(steps, Product<T>{{}, {}, p.b, 0, p.alpha, {}});
  if (ieee::is_zero(p.alpha)) return;
  const Index strips = ceil_div(n, steps.limits().side);
  const Index rows = ceil_div(ceil_div(n, strips), block_step) * block_step;
  for (Index at = 0; at < strips; ++at) {
    const auto strip =
        detail::strip_of(p, (p.upper == p.solves() ? strips - 1 - at : at) * rows, rows);
    if (p.solves()) apply_block<Kind>(steps, strip.diagonal);
    run(steps, strip.rest);
    if (!p.solves()) apply_block<Kind>(steps, strip.diagonal);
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
