// Rows and segments. If there are rows enough, each thread takes a share of them whole. Otherwise
// the threads take the nodes and the edges of a forest.

#include <kiln/ops/segmented/steps.hpp>

#include "runtime/launcher.hpp"
#include "segmented/short_segments.hpp"
#include "segmented/worker.hpp"

namespace kiln::host {
namespace {

using detail::Cuts;
using detail::ScanForm;
using detail::SumForm;

// Rows that lie side by side are shared out in whole cache lines.
constexpr Index rows_together(const Cuts& cuts) { return cuts.rows_fastest ? 16 : 1; }

int node_shift(const Cuts& cuts, Index threads) {
  constexpr int shift = 14;
  static_assert(ShortSegments::longest < 1 << shift, "a short segment has no nodes");
  const bool plenty = !cuts.offsets && cuts.count >= 4 * threads * rows_together(cuts);
  return threads == 1 || plenty ? 0 : shift;
}

class Passes {
 public:
  explicit Passes(const Queue& queue)
      : launcher_(queue, ThreadPlan{queue.device.threads}),
        simd_(queue.device.simd),
        threads_(queue.device.threads) {}

  template <class Acc>
  void find_owners(const detail::Forest<Acc>& forest) const {
    launcher_.for_each_share("kiln::segmented::owners", forest.owners(),
                             [=](Index first, Index count, void* /*work*/) {
                               for (Index node = first; node < first + count; ++node)
                                 forest.find_owner(node);
                             });
  }

  template <class Step>
  void for_each_node(Index nodes, const Step& step) const {
    const Worker<typename Step::Acc> worker(simd_);
    launcher_.for_each_share("kiln::segmented::nodes", nodes,
                             [=](Index first, Index count, void* /*work*/) {
                               for (Index node = first; node < first + count; ++node)
                                 step(worker, node);
                             });
  }

  template <class Step>
  void for_each_edge(const Step& step) const {
    const Worker<typename Step::Acc> worker(simd_);
    const auto edge = [=](Index segment) { step(worker, step.forest.tree(segment)); };
    if constexpr (can_group<decltype(step.p)>) {
      if (step.p.cuts.offsets && is_contiguous(step.p)) return in_groups(step.p, edge);
    }
    launcher_.for_each_chunked("kiln::segmented::edges", step.p.cuts.count,
                               [=](Index segment, void* /*work*/) { edge(segment); });
  }

  // Calls `body(microkernels, own)` for each thread, where `own(array)` is its rows of an array.
  template <class T, class Body>
  void for_each_share(const Cuts& cuts, const Body& body) const {
    const auto& microkernels = microkernels_for<T>();
    const Index step = rows_together(cuts);
    launcher_.for_each_share(
        "kiln::segmented::rows", detail::ceil_div(cuts.count, step),
        [=, &microkernels](Index first, Index count, void* /*work*/) {
          body(microkernels, [&](const auto& all) {
            return all.data == nullptr ? all : segment(all, first * step, count * step);
          });
        });
  }

 private:
  template <class T>
  const SegmentMicrokernels<T>& microkernels_for() const {
    return get<SegmentMicrokernels<T>>(built_for<SegmentFamily>(simd_));
  }

  // Few segments make small groups, so that the threads still share them.
  template <class Form, class Edge>
  void in_groups(const Form& p, const Edge& edge) const {
    const auto& microkernels = microkernels_for<typename Form::Acc>();
    const Index count = p.cuts.count;
    const Index group = std::clamp<Index>(count / (16 * threads_), 1, ShortSegments::most);
    launcher_.for_each_chunked("kiln::segmented::edges", detail::ceil_div(count, group),
                               [=, &microkernels](Index at, void* /*work*/) {
                                 run_short_segments(microkernels, p, at * group,
                                                    std::min(group, count - at * group), edge);
                               });
  }

  Launcher launcher_;
  Simd simd_;
  Index threads_;
};

// These take many rows at once, and are false if their microkernel does not suit.

template <class In, class Out, int Factors>
bool run_rows([[maybe_unused]] const Passes& passes,
              [[maybe_unused]] const SumForm<In, Out, Factors>& p) {
  if constexpr (detail::is_real<In> && std::is_same_v<In, Out>) {
    const Strided<const In, 2> x = p.summands.factor[0];
    const Strided<const In, 2> y = p.summands.factor[Factors - 1];
    if ((x.stride[1] != 1 || y.stride[1] != 1) && (x.stride[0] != 1 || y.stride[0] != 1))
      return false;
    passes.for_each_share<In>(p.cuts, [=](const auto& microkernels, const auto& own) {
      microkernels.sum_rows(own(x), Factors == 2 ? own(y) : Strided<const In, 2>{}, own(p.results));
    });
    return true;
  }
  return false;
}

template <class In, class Out>
bool run_rows([[maybe_unused]] const Passes& passes, [[maybe_unused]] const ScanForm<In, Out>& p) {
  if constexpr (detail::is_real<In> && std::is_same_v<In, Out>) {
    if (p.cuts.length >= 2048 && !p.cuts.rows_fastest) return false;
    passes.for_each_share<In>(p.cuts, [=](const auto& microkernels, const auto& own) {
      microkernels.scan_rows({p.kind, own(p.summands.factor[0]), own(p.y), {}, own(p.totals)});
    });
    return true;
  }
  return false;
}

template <class Op>
Plan plan(Any<Op> problem, const Device& device) {
  return Plan::accept(problem.visit([&](const auto& p) {
    const auto form = detail::form_of(p);
    return detail::forest_of(form, node_shift(form.cuts, device.threads)).bytes();
  }));
}

template <class Op>
void launch(Any<Op> problem, const Plan& plan, const Queue& queue) {
  const std::shared_ptr<void> memory = borrow(plan, queue);
  const Passes passes(queue);
  problem.visit([&](const auto& p) {
    const auto form = detail::form_of(p);
    if (form.cuts.count == 0) return;
    const auto forest =
        detail::forest_of(form, node_shift(form.cuts, queue.device.threads), memory.get());
    const bool has_whole_rows = !form.cuts.offsets && forest.height() == 0 && form.cuts.length > 0;
    if (!has_whole_rows || !run_rows(passes, form)) detail::run_steps(passes, forest, form);
  });
}

}  // namespace

template <>
Table<ops::SegmentedSum> table<ops::SegmentedSum>() {
  return one_row<ops::SegmentedSum, plan, launch>();
}

template <>
Table<ops::SegmentedScan> table<ops::SegmentedScan>() {
  return one_row<ops::SegmentedScan, plan, launch>();
}

template <>
Table<ops::Dot> table<ops::Dot>() {
  return one_row<ops::Dot, plan, launch>();
}

}  // namespace kiln::host
