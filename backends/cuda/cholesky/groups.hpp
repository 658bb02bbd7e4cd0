#pragma once

// What the rows of real and complex matrices share: a plan cuts the batch into groups, and a launch
// hands each to the row's kernel.

#include "cholesky/launchers.hpp"
#include "cholesky/plan.hpp"

namespace kiln::cuda {

template <>
Table<ops::Cholesky> table();
template <>
Table<ops::Complex<ops::Cholesky>> table();

}  // namespace kiln::cuda

namespace kiln::cuda::cholesky {

struct Parameters {
  CholeskyPlan memory;
  Scratch scratch;
  bool zeroes_output;  // The kernel does, so that `scatter` need not.
};

template <class T>
inline constexpr Index largest_without_scratch =
    detail::is_complex<T> ? largest_in_registers : tile_size;

// A mixed batch runs in groups of like order. Calls `here(group, scratch bytes)` for those that
// stay with the row of the largest, and `elsewhere(group, selection)` for those that a kernel for
// small matrices takes.
template <class T, class Here, class Elsewhere>
cudaError_t for_each_group(const CholeskyProblem<T>& all, Scratch scratch, const Device& device,
                           const Here& here, const Elsewhere& elsewhere) {
  const CholeskyShape shape = shape_of(all);
  CholeskyProblem<T> p = all;
  for (Index first = 0; first < all.mixed.count; first += p.mixed.count) {
    p.mixed = plan_group(shape, all.mixed, first, Scratch::none).mixed;
    if (first > 0 && p.mixed.largest <= largest_without_scratch<T>) {
      if (const auto own = table<ops::OperationOf<CholeskyProblem<T>>>().select(p, device)) {
        KILN_TRY(elsewhere(p, own));
        continue;
      }
    }
    const MixedGroup group = plan_group(shape, all.mixed, first, scratch);
    p.mixed = group.mixed;
    KILN_TRY(here(p, group.scratch_bytes));
  }
  return cudaSuccess;
}

template <class Op, class Suits>
Plan plan_for(Any<Op> problem, const Device& device, Scratch scratch, const Suits& suits,
              bool zeroes_output = false) {
  return problem.visit([&](const auto& p) {
    const CholeskyShape shape = shape_of(p);
    const Index tiles = detail::ceil_div(shape.n, largest_in_registers);
    if (shape.batch > max_blocks / std::max<Index>(1, tiles * tiles)) return too_large();
    CholeskyPlan memory = p.mixed ? CholeskyPlan{} : plan_groups(shape, scratch);
    if (p.mixed.on_host != nullptr && suits(shape)) {
      const auto reserve = [&](const auto& /*group*/, Index bytes) {
        memory.scratch_bytes = std::max(memory.scratch_bytes, bytes);
        return cudaSuccess;
      };
      for_each_group(p, scratch, device, reserve, [](const auto&...) { return cudaSuccess; });
    }
    return Plan::accept(memory.scratch_bytes, Parameters{memory, scratch, zeroes_output})
        .only_if(suits(shape));
  });
}

// Batch-fastest matrices pass through contiguous copies.
template <Factor factor, class T>
cudaError_t factor_group(const CholeskyProblem<T>& given, const Parameters& parameters,
                         void* memory, const Queue& queue) {
  const CholeskyPlan& plan = parameters.memory;
  const Copied copied{plan.copy_entries > 0 && is_batch_fastest(given.a),
                      plan.copy_entries > 0 && is_batch_fastest(given.l), plan.packed};
  const Index copy_entries = plan.group * plan.copy_entries;
  CholeskyProblem<T> p = given;
  if (copied.a) {
    KILN_TRY(gather(given, memory, plan, queue.stream));
    p.a = copies_at(memory, plan, given).matrices;
  } else if (copied.l) {
    // `scatter` reads whole sectors, and would otherwise read memory that nothing wrote.
    KILN_TRY(cudaMemsetAsync(memory, 0, copy_entries * sizeof(T), queue.stream));
  }
  if (copied.l) {
    p.l = copies_at(memory, plan, given).matrices;
    p.other = OtherTriangle::keep;
  }
  KILN_TRY(factor({p, given, copied, static_cast<T*>(memory) + copy_entries}, queue));
  if (!copied.l) return cudaSuccess;
  return scatter(given, memory, plan, parameters.zeroes_output ? OtherTriangle::keep : given.other,
                 queue.stream);
}

template <auto factor, class Op>
cudaError_t launch(Any<Op> problem, const Plan& plan, const Queue& queue) {
  const auto parameters = plan.parameters<Parameters>();
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  const auto here = [&](const auto& group, Index /*scratch_bytes*/) {
    if constexpr (ops::is_on_complex<Op>) {
      return factor({group, group, {}, memory.get()}, queue);
    } else {
      return factor_group<factor>(group, parameters, memory.get(), queue);
    }
  };
  const auto elsewhere = [&](const auto& group, const auto& own) {
    return own.row->launch(group, own.plan, queue);
  };
  return problem.visit([&](const auto& given) {
    const auto all = detail::lower_form(given);
    if (all.mixed) return for_each_group(all, parameters.scratch, queue.device, here, elsewhere);
    for (Index first = 0; first < all.a.extent[0]; first += parameters.memory.group)
      KILN_TRY(here(detail::part_of(all, first, parameters.memory.group), 0));
    return cudaSuccess;
  });
}

}  // namespace kiln::cuda::cholesky
