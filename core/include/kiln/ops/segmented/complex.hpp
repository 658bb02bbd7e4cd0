#pragma once

// Sums and scans go part by part. The terms of a dot product pass through scratch memory, in blocks
// that stay in a cache. Each block is a subtree of the pairwise sum, so the sum of their sums has
// the bits of the whole.

#include <kiln/induced/steps.hpp>

namespace kiln::induced {

template <class Machine, class In, class Out>
void run(const Steps<Machine>& steps, const SegmentedSumProblem<In, Out>& p) {
  for (const int part : {0, 1}) {
    steps.call(SegmentedSumProblem<Real<In>, Real<Out>>{parts_of(p.x, part),
                                                        parts_of(p.results, part), p.offsets});
  }
}

template <class Machine, class In, class Out>
void run(const Steps<Machine>& steps, const SegmentedScanProblem<In, Out>& p) {
  for (const int part : {0, 1}) {
    steps.call(SegmentedScanProblem<Real<In>, Real<Out>>{
        p.kind, parts_of(p.x, part), parts_of(p.y, part), p.offsets, parts_of(p.totals, part)});
  }
}

template <class In, class R>
struct WriteTerms {
  Strided<const In, 2> x, y;
  Strided<R, 2> re, im;

  KILN_FUNCTION void operator()(Index /*at*/, Index i, Index j) const {
    const auto a = detail::convert<complex<R>>(load(x(i, j)));
    const auto b = detail::convert<complex<R>>(load(y(i, j)));
    re(i, j) = ieee::add(ieee::unfused_product(a.re, b.re), ieee::unfused_product(a.im, b.im));
    im(i, j) = ieee::subtract(ieee::unfused_product(a.re, b.im), ieee::unfused_product(a.im, b.re));
  }
};

template <class Machine, class In, class Out>
void dot_block(Steps<Machine> steps, const DotProblem<In, Out>& p) {
  using R = Real<Out>;
  const Entries entries = Entries::of(detail::batch_of_one(p.x));
  const Strided<R, 3> terms =
      steps.template take<R>({2, entries.rows, entries.columns, entries.order});
  steps.for_each("kiln::complex::terms", entries,
                 WriteTerms<In, R>{p.x, p.y, slice(terms, 0), slice(terms, 1)});
  for (const int part : {0, 1})
    steps.call(SegmentedSumProblem<R, R>{slice(terms, part), parts_of(p.results, part)});
}

template <class Machine, class In, class Out>
void run(Steps<Machine> steps, const DotProblem<In, Out>& p) {
  const Index rows = p.x.extent[0];
  const Index n = p.x.extent[1];
  const Index most = steps.limits().side * steps.limits().side / 8;  // A power of two.
  const Index blocks = std::max<Index>(1, ceil_div(n, most));
  const Index together = most / std::clamp<Index>(n, 1, most);
  Strided<Out, 2> sums{};
  if (blocks > 1) sums = slice(steps.template take<Out>({1, rows, blocks}), 0);
  for (Index row = 0; row < rows; row += together) {
    for (Index at = 0; at < blocks; ++at) {
      dot_block(steps,
                DotProblem<In, Out>{
                    block(p.x, row, at * most, together, most),
                    block(p.y, row, at * most, together, most),
                    segment(blocks > 1 ? slice(transposed(sums), at) : p.results, row, together)});
    }
  }
  if (blocks > 1) run(steps, SegmentedSumProblem<Out, Out>{sums, p.results});
}

}  // namespace kiln::induced
