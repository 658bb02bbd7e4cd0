#pragma once

// V = L⁻ᴴ is formed in scratch memory, and then V·Vᴴ. Both go in a few strips, which leave out most
// of V's zeros.

#include <kiln/ops/triangular/complex.hpp>

namespace kiln::induced {

template <class T>
struct WriteIdentity {
  Strided<T, 3> v;

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    store(v(at, i, j), T(i == j ? 1 : 0));
  }
};

template <class T>
struct MirrorLower {
  Strided<T, 3> x;

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    if (j > i) store(x(at, i, j), conjugate(load(x(at, j, i))));
  }
};

template <class T>
struct InvertTiny {
  CholeskyInverseProblem<T> p;

  KILN_FUNCTION void operator()(Index at, Index /*i*/, Index /*j*/) const {
    detail::invert_factor(detail::OneThread{}, p.mixed.matrix(p.l, at),
                          p.mixed.matrix(p.inverse, at));
  }
};

// For lower triangles, of a batch that is not mixed. x may be l.
template <class Machine, class T>
void invert(Steps<Machine> steps, const Strided<const T, 3>& l, const Strided<T, 3>& x) {
  const Index n = l.extent[1];
  const Index widest = std::max<Index>(256, ceil_div(n, 8));
  const Entries entries{l.extent[0], n, n, Entries::by_columns};
  const Strided<T, 3> v = steps.template take<T>(entries);
  steps.for_each("kiln::complex::identity", entries, WriteIdentity<T>{v});
  for_each_block(n, widest, block_step, [&](Index first, Index count) {
    const Index end = first + count;
    run(steps, TrsmProblem<T>{block(l, 0, 0, end, end), block(v, 0, first, end, count), Side::left,
                              Triangle::lower, Transposition::conjugated});
  });
  for_each_block(n, widest, block_step, [&](Index first, Index count) {
    const Index end = first + count;
    multiply(steps, lower_product<T>(block(v, first, first, count, n), block(v, 0, first, end, n),
                                     block(x, first, 0, count, end), 1, 0));
  });
  steps.for_each("kiln::complex::mirror", Entries::of(x).only(Triangle::upper), MirrorLower<T>{x});
}

template <class Machine, class T>
void run(const Steps<Machine>& steps, CholeskyInverseProblem<T> p) {
  if (p.inverse.size() == 0) return;
  // Uᵀ is the L of Aᵀ.
  if (p.triangle == Triangle::upper)
    p = {transposed(p.l), transposed(p.inverse), Triangle::lower, p.mixed};
  const Index n = detail::largest_of(p);
  const Index tiny = std::min<Index>(steps.limits().direct_triangle, 8);
  if (n > tiny && !p.mixed) {
    return steps.for_each_group(
        p.l.extent[0], n * n * Index{sizeof(T)}, [&](Index first, Index count) {
          invert(steps, segment(p.l, first, count), segment(p.inverse, first, count));
        });
  }
  if (n > tiny) {
    for_each_padded_group<T>(steps, p.mixed, tiny, n, [&](Steps<Machine> own, const auto& group) {
      const Strided<T, 3> x = pad<T>(own, {p.l, group, Shape::lower});
      invert<Machine, T>(own, x, x);
      unpad(own, x, {p.inverse, group, Shape::square});
    });
    const Index done = detail::count_above(p.mixed, tiny);
    if (done == p.mixed.count) return;
    p.mixed = detail::members_from(p.mixed, done);
  }
  steps.for_each("kiln::complex::invert", {detail::batch_of(p), 1, 1}, InvertTiny<T>{p});
}

}  // namespace kiln::induced
