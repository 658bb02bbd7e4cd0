#pragma once

// Segmented sums and scans and the dot product, with a thread for each node and for each edge.

#include <kiln/dispatch/teams.hpp>
#include <kiln/induced/teams.hpp>
#include <kiln/ops/segmented/complex.hpp>
#include <kiln/ops/segmented/steps.hpp>

namespace kiln::portable {

template <class Acc>
struct FindOwner {
  detail::Forest<Acc> forest;

  KOKKOS_INLINE_FUNCTION void operator()(Index node) const { forest.find_owner(node); }
};

template <class Step>
struct OnNode {
  Step step;

  KOKKOS_INLINE_FUNCTION void operator()(Index node) const {
    step(detail::SerialWorker<typename Step::Acc>{}, node);
  }
};

template <class Step>
struct OnEdge {
  Step step;

  KOKKOS_INLINE_FUNCTION void operator()(Index segment) const {
    step(detail::SerialWorker<typename Step::Acc>{}, step.forest.tree(segment));
  }
};

template <class Exec>
struct ForestPasses {
  const Exec& exec;
  const Options& options;

  template <class Acc>
  void find_owners(const detail::Forest<Acc>& forest) const {
    for_each_thread("kiln::segmented::owners", exec, options, forest.owners(),
                    FindOwner<Acc>{forest});
  }

  template <class Step>
  void for_each_node(Index count, const Step& step) const {
    for_each_thread("kiln::segmented::nodes", exec, options, count, OnNode<Step>{step});
  }

  template <class Step>
  void for_each_edge(const Step& step) const {
    for_each_thread("kiln::segmented::edges", exec, options, step.forest.cuts().count,
                    OnEdge<Step>{step});
  }
};

class InForest {
 public:
  template <class Problem>
  static std::size_t workspace_bytes(const Problem& p) {
    return forest_for(detail::form_of(p), nullptr).bytes();
  }

  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& p, const Options& options) {
    std::shared_ptr<void> memory;
    if (const std::size_t bytes = workspace_bytes(p); bytes > 0)
      memory = dispatch::borrow(exec, options.workspace, Workspace::Part::scratch, bytes);
    const auto form = detail::form_of(p);
    const ForestPasses<Exec> passes{exec, options};
    detail::run_steps(passes, forest_for(form, memory.get()), form);
  }

 private:
  // Enough rows fill any device as they are.
  template <class Form>
  static detail::Forest<typename Form::Acc> forest_for(const Form& p, void* memory) {
    return detail::forest_of(p, !p.cuts.offsets && p.cuts.count >= 1 << 16 ? 0 : 6, memory);
  }
};

template <>
struct Teams<ops::SegmentedSum> : InForest {};
template <>
struct Teams<ops::SegmentedScan> : InForest {};
template <>
struct Teams<ops::Dot> : InForest {};

}  // namespace kiln::portable
