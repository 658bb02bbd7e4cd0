// A thread takes an even share of the chunks of all the rows.

#include "quantize/microkernels.hpp"
#include "runtime/launcher.hpp"

namespace kiln::host {
namespace {

using detail::ceil_div;
using detail::smaller;

constexpr Index chunk_blocks = 256;

template <class In>
const QuantizeMicrokernels<In>& microkernels_for(const Strided<const In, 3>& /*x*/,
                                                 const Queue& queue) {
  return get<QuantizeMicrokernels<In>>(built_for<QuantizeFamily>(queue.device.simd));
}

// Calls `visit(member, row, first block)`.
template <class Visit>
void for_each_chunk(const char* label, const Queue& queue, Index batch, Index rows, Index blocks,
                    const Visit& visit) {
  const Index chunks = ceil_div(blocks, chunk_blocks);
  const Index all = batch * rows * chunks;
  if (all == 0) return;
  Launcher(queue, ThreadPlan::without_work(queue.device.threads, all))
      .for_each_share(label, all, [=](Index first, Index count, void* /*work*/) {
        for (Index at = first; at < first + count; ++at)
          visit(at / chunks / rows, at / chunks % rows, at % chunks * chunk_blocks);
      });
}

template <class In>
void run(const QuantizeProblem<In>& p, const Queue& queue) {
  detail::check_global_scales(p.q);
  const auto& microkernels = microkernels_for(p.x, queue);
  const Index blocks = detail::padded_blocks(p.q);
  for_each_chunk("kiln::quantize::rows", queue, p.q.batch(), detail::padded_rows(p.q), blocks,
                 [=, &microkernels](Index member, Index row, Index first) {
                   const Index count =
                       row < p.q.rows() ? smaller(chunk_blocks, p.q.blocks() - first) : 0;
                   microkernels.quantize(p, member, smaller(row, p.q.rows() - 1), first, count);
                   for (Index at = first + count; at < smaller(first + chunk_blocks, blocks); ++at)
                     p.q.scale_row(member, row)[at] = 0;
                 });
}

void raise_to(float& scale, float needed) {
  float seen = 0;
  __atomic_load(&scale, &seen, __ATOMIC_RELAXED);
  while (seen < needed && !__atomic_compare_exchange(&scale, &seen, &needed, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
}

// In place: the scales are cleared, raised to what each chunk needs, and set to 1 where nothing
// raised them.
template <class In>
void run(const GlobalScaleProblem<In>& p, const Queue& queue) {
  const auto& microkernels = microkernels_for(p.x, queue);
  const auto settle = [&](bool clears) {
    for_each_chunk("kiln::find_global_scale::settle", queue, p.scale.extent[0], p.scale.extent[1],
                   1, [=](Index member, Index row, Index /*first*/) {
                     float& scale = p.scale(member, row);
                     if (clears || scale == 0) scale = clears ? 0.0F : 1.0F;
                   });
  };
  settle(true);
  for_each_chunk(
      "kiln::find_global_scale::rows", queue, p.x.extent[0], p.x.extent[1],
      ceil_div(p.x.extent[2], nvfp4_block),
      [=, &microkernels](Index member, Index row, Index first) {
        const double largest = microkernels.largest_finite(segment(
            slice(slice(p.x, member), row), first * nvfp4_block, chunk_blocks * nvfp4_block));
        if (largest > 0) raise_to(p.scale_of(member, row), detail::global_scale_for(largest));
      });
  settle(false);
}

template <class Op>
Plan plan(Any<Op> /*problem*/, const Device& /*device*/) {
  return Plan::accept();
}

template <class Op>
void launch(Any<Op> problem, const Plan& /*plan*/, const Queue& queue) {
  problem.visit([&](const auto& p) { run(p, queue); });
}

}  // namespace

template <>
Table<ops::Quantize> table<ops::Quantize>() {
  return one_row<ops::Quantize, plan, launch>();
}

template <>
Table<ops::FindGlobalScale> table<ops::FindGlobalScale>() {
  return one_row<ops::FindGlobalScale, plan, launch>();
}

}  // namespace kiln::host
