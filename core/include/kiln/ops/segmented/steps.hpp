#pragma once

// The steps of a segmented sum or scan over a forest, free of Kokkos. No task of a step waits for
// another. A backend's `Passes` run them on its workers:
//   find_owners(forest)
//   for_each_node(count, step)    calls `step(worker, node)`
//   for_each_edge(step)           calls `step(worker, tree)` for each tree of `step.forest`

#include <kiln/ops/segmented/forest.hpp>

namespace kiln::detail {

// The terms of all the rows.
template <class Acc, class In, int Factors>
struct Summands {
  Strided<const In, 2> factor[Factors];

  KILN_FUNCTION Terms<Acc, In, Factors> operator()(const Span& span) const {
    Terms<Acc, In, Factors> terms;
    for (int i = 0; i < Factors; ++i) terms.factor[i] = part_of(factor[i], span);
    return terms;
  }
};

// The normal form of a segmented sum and of a dot product.
template <class In, class Out, int Factors>
struct SumForm {
  using Acc = Accumulator<Out>;

  Summands<Acc, In, Factors> summands;
  Strided<Out, 1> results;
  Cuts cuts;
};

template <class In, class Out>
struct ScanForm {
  using Acc = Accumulator<Out>;

  Summands<Acc, In, 1> summands;
  ScanKind kind;
  Strided<Out, 2> y;
  Strided<Out, 1> totals;
  Cuts cuts;

  KILN_FUNCTION Prefixes<Out> prefixes(const Tree& tree, const Span& span) const {
    const bool ends = span.first + span.size == tree.span.first + tree.span.size;
    return {kind, part_of(y, span),
            ends && totals.data != nullptr ? &totals(tree.segment) : nullptr};
  }
};

template <class In, class Out>
SumForm<In, Out, 1> form_of(const SegmentedSumProblem<In, Out>& p) {
  return {{{p.x}}, p.results, Cuts::of(p.x, p.offsets)};
}
template <class In, class Out>
SumForm<In, Out, 2> form_of(const DotProblem<In, Out>& p) {
  return {{{p.x, p.y}}, p.results, Cuts::of(p.x, {})};
}
template <class In, class Out>
ScanForm<In, Out> form_of(const SegmentedScanProblem<In, Out>& p) {
  return {{{p.x}}, p.kind, p.y, p.totals, Cuts::of(p.x, p.offsets)};
}

template <class Form>
Forest<typename Form::Acc> forest_of(const Form& p, int shift, void* memory = nullptr) {
  return {p.cuts, shift, memory};
}

template <class A, class In, int Factors>
struct SumLeaves {
  using Acc = A;

  Forest<Acc> forest;
  Summands<Acc, In, Factors> summands;

  template <class Worker>
  KILN_FUNCTION void operator()(const Worker& worker, Index node) const {
    forest.visit_node(1, node, [&](const Tree& tree, Index place) {
      const Acc sum = worker.sum(summands(forest.leaves(tree, place)));
      if (worker.leads()) forest.sums(tree, 1)(place) = sum;
    });
  }
};

template <class A>
struct SumChildren {
  using Acc = A;

  Forest<Acc> forest;
  int level;

  template <class Worker>
  KILN_FUNCTION void operator()(const Worker& worker, Index node) const {
    forest.visit_node(level, node, [&](const Tree& tree, Index place) {
      const Acc sum = worker.sum(Terms<Acc, Acc>{{forest.children(tree, level, place)}});
      if (worker.leads()) forest.sums(tree, level)(place) = sum;
    });
  }
};

template <class Form>
struct SumEdge {
  using Acc = typename Form::Acc;

  Forest<Acc> forest;
  Form p;

  template <class Worker>
  KILN_FUNCTION void operator()(const Worker& worker, const Tree& tree) const {
    Acc sum = worker.sum(p.summands(forest.edge(tree)));
    for (int level = 1; level <= tree.height; ++level)
      sum = worker.sum(SumsAndRest<Acc>{forest.edge(tree, level), sum});
    auto& result = p.results(tree.segment);
    if (worker.leads()) result = finish_sum<std::remove_reference_t<decltype(result)>>(sum);
  }
};

// Nodes' sums become their carries.
template <class Worker, class Acc>
KILN_FUNCTION Acc scan_nodes(const Worker& worker, const Strided<Acc, 1>& nodes, Acc carry) {
  return worker.scan(Terms<Acc, Acc>{{nodes}}, carry, Prefixes<Acc>{ScanKind::exclusive, nodes});
}

template <class Form>
struct ScanEdge {
  using Acc = typename Form::Acc;

  Forest<Acc> forest;
  Form p;

  template <class Worker>
  KILN_FUNCTION void operator()(const Worker& worker, const Tree& tree) const {
    Acc carry = 0;
    for (int level = tree.height; level > 0; --level)
      carry = scan_nodes(worker, forest.edge(tree, level), carry);
    const auto out = p.prefixes(tree, forest.edge(tree));
    worker.scan(p.summands(forest.edge(tree)), carry, out);
    if (tree.span.size == 0 && out.total != nullptr && worker.leads()) *out.total = {};
  }
};

template <class A>
struct ScanChildren {
  using Acc = A;

  Forest<Acc> forest;
  int level;

  template <class Worker>
  KILN_FUNCTION void operator()(const Worker& worker, Index node) const {
    forest.visit_node(level, node, [&](const Tree& tree, Index place) {
      scan_nodes(worker, forest.children(tree, level, place), forest.sums(tree, level)(place));
    });
  }
};

template <class Form>
struct ScanLeaves {
  using Acc = typename Form::Acc;

  Forest<Acc> forest;
  Form p;

  template <class Worker>
  KILN_FUNCTION void operator()(const Worker& worker, Index node) const {
    forest.visit_node(1, node, [&](const Tree& tree, Index place) {
      const Span leaves = forest.leaves(tree, place);
      worker.scan(p.summands(leaves), forest.sums(tree, 1)(place), p.prefixes(tree, leaves));
    });
  }
};

// The up-sweep.
template <class Passes, class Acc, class In, int Factors>
void sum_nodes(Passes& passes, const Forest<Acc>& forest,
               const Summands<Acc, In, Factors>& summands) {
  if (forest.height() == 0) return;
  if (forest.owners() > 0) passes.find_owners(forest);
  passes.for_each_node(forest.nodes(1), SumLeaves<Acc, In, Factors>{forest, summands});
  for (int level = 2; level <= forest.height(); ++level)
    passes.for_each_node(forest.nodes(level), SumChildren<Acc>{forest, level});
}

template <class Passes, class Acc, class In, class Out, int Factors>
void run_steps(Passes& passes, const Forest<Acc>& forest, const SumForm<In, Out, Factors>& p) {
  sum_nodes(passes, forest, p.summands);
  passes.for_each_edge(SumEdge<SumForm<In, Out, Factors>>{forest, p});
}

template <class Passes, class Acc, class In, class Out>
void run_steps(Passes& passes, const Forest<Acc>& forest, const ScanForm<In, Out>& p) {
  sum_nodes(passes, forest, p.summands);
  passes.for_each_edge(ScanEdge<ScanForm<In, Out>>{forest, p});
  for (int level = forest.height(); level > 1; --level)
    passes.for_each_node(forest.nodes(level), ScanChildren<Acc>{forest, level});
  if (forest.height() > 0)
    passes.for_each_node(forest.nodes(1), ScanLeaves<ScanForm<In, Out>>{forest, p});
}

}  // namespace kiln::detail
