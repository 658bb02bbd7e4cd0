// A product is a batch of one. If it has too few tiles to fill the device, it is split along k, and
// its parts are the batch.

#include "gemm/real.hpp"

#include "blocks/packed_tiles.hpp"
#include "gemm/plan.hpp"

namespace kiln::cuda::real_gemm {
namespace {

using batched_gemm::FragmentsBlock;
using batched_gemm::strip_depth;
using batched_gemm::strip_rows;
using detail::ceil_div;

struct Split {
  FragmentsBlock block;
  Index parts;
};

template <class Planned>
Plan if_real(Any<ops::Gemm> problem, const Planned& plan) {
  return problem.visit([&](const auto& p) {
    if constexpr (sizeof(*p.a.data) == 2) {
      return Plan::accept().only_if(false);
    } else {
      return plan(detail::as_batch(p));
    }
  });
}

Index part_depth(Index k, Index parts) { return ceil_div(k, parts * strip_depth) * strip_depth; }

// The second kernel costs as much as about 100 columns. A multiprocessor needs a warp for each of
// its schedulers, and gains from a second and third if the parts stay deep.
template <class T>
Index parts_of(const BatchedGemmProblem<T, T>& p, const Device& device) {
  const Index warps = ceil_div(p.m(), strip_rows) * ceil_div(p.n(), strip_rows);
  const auto filling = [&](Index each, Index least_depth) {
    return std::min(each * device.multiprocessors / std::max<Index>(warps, 4), p.k() / least_depth);
  };
  const Index parts = std::max(filling(4, 32), filling(12, 256));
  if (parts < 2 || p.k() - p.k() / parts < 128) return 1;
  return ceil_div(p.k(), part_depth(p.k(), parts));
}

// The parts lie one after the other, each as c does. The last would pass the end of a and b, but
// for its `shortfall`.
template <class T>
BatchedGemmProblem<T, T> in_parts(const BatchedGemmProblem<T, T>& p, Index parts, T* memory) {
  const Index depth = part_depth(p.k(), parts);
  const auto cut = [&](Strided<const T, 3> x) {
    x.extent[0] = parts;
    x.extent[2] = depth;
    x.stride[0] = depth * x.stride[2];
    return x;
  };
  return {cut(p.a), transposed(cut(transposed(p.b))),
          detail::lies_by_rows(slice(p.c, 0)) ? row_major(memory, parts, p.m(), p.n())
                                              : transposed(row_major(memory, parts, p.n(), p.m()))};
}

}  // namespace

// Floats are ahead of cuBLAS once their tiles fill the device. Doubles are near it from a few
// nearly full waves on.
Plan plan_tiles(Any<ops::Gemm> problem, const Device& device) {
  return if_real(problem, [&](const auto& p) {
    const Index tiles = Index{tiles_in(p.m())} * tiles_in(p.n());
    const Index least = (sizeof(p.alpha) == 4 ? 1 : 7) * Index{device.multiprocessors};
    return batched_gemm::plan_tiles(p, device).yielding_if(tiles < least);
  });
}

Plan plan_paired_tiles(Any<ops::Gemm> problem, const Device& device) {
  const Plan paired =
      if_real(problem, [&](const auto& p) { return batched_gemm::plan_paired_tiles(p, device); });
  return plan_tiles(problem, device).only_if(static_cast<bool>(paired));
}

Plan plan_fragments(Any<ops::Gemm> problem, const Device& device) {
  return if_real(problem, [&](const auto& p) {
    using T = decltype(p.alpha);
    const Plan whole = batched_gemm::plan_fragments(p, device);
    if (!whole) return whole;
    const Index parts = parts_of(p, device);
    if (parts == 1)
      return Plan::accept(0, Split{whole.parameters<FragmentsBlock>(), 1}).yielding_if(true);
    const auto batch = in_parts<T>(p, parts, nullptr);
    Split split{batched_gemm::plan_fragments(batch, device).template parameters<FragmentsBlock>(),
                parts};
    split.block.shortfall = static_cast<int>(parts * batch.k() - p.k());
    return Plan::accept(bytes_of(batch.c), split).yielding_if(true);
  });
}

cudaError_t launch_fragments(Any<ops::Gemm> problem, const Plan& plan, const Queue& queue) {
  const auto split = plan.parameters<Split>();
  const Plan each = Plan::accept(0, split.block);
  return problem.visit([&](const auto& p) {
    if (split.parts == 1) return batched_gemm::launch_fragments(detail::as_batch(p), each, queue);
    if constexpr (sizeof(*p.a.data) == 2) {
      return cudaErrorNotSupported;
    } else {
      std::shared_ptr<void> memory;
      KILN_TRY(borrow(plan, queue, memory));
      auto* const parts = static_cast<decltype(p.alpha)*>(memory.get());
      KILN_TRY(batched_gemm::launch_fragments(in_parts(detail::as_batch(p), split.parts, parts),
                                              each, queue));
      return add_parts(parts, static_cast<int>(split.parts), problem, queue.stream);
    }
  });
}

std::string fragments_suffix(const Plan& plan) {
  return plan.parameters<Split>().parts > 1 ? "_split" : "";
}

}  // namespace kiln::cuda::real_gemm
