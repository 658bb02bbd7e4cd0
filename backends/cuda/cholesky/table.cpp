#include "blocks/pairs.hpp"
#include "cholesky/launchers.hpp"
#include "cholesky/plan.hpp"
#include "cholesky/residues/steps.hpp"

namespace kiln::cuda {

namespace sm80 {
Factor factor_tiles, factor_tiles_fast;
}
namespace sm90 {
Factor factor_tiles, factor_tiles_fast;
residues::Multiply multiply_residues;
residues::FactorPanel factor_panel;
}  // namespace sm90
namespace sm100 {
Factor factor_tiles, factor_paired_tiles, factor_tiles_fast;
residues::Multiply multiply_residues;
residues::FactorPanel factor_panel;
}  // namespace sm100

template <>
Table<ops::Cholesky> table<ops::Cholesky>();

namespace {

struct Parameters {
  CholeskyPlan memory;
  Scratch scratch;
  bool zeroes_output;  // The kernel does, so that `scatter` need not.
};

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
    if (first > 0 && p.mixed.largest <= tile_size) {
      if (const auto own = table<ops::Cholesky>().select(p, device)) {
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

template <class Suits>
Plan plan_for(Any<ops::Cholesky> problem, const Device& device, Scratch scratch, const Suits& suits,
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

bool is_small(const CholeskyShape& shape) { return shape.n <= largest_in_registers; }
bool is_large(const CholeskyShape& shape) { return shape.n > tile_size; }

Plan plan_registers(Any<ops::Cholesky> problem, const Device& device) {
  return plan_for(problem, device, Scratch::none, is_small);
}

Plan plan_one_tile(Any<ops::Cholesky> problem, const Device& device) {
  const auto suits = [](const CholeskyShape& shape) {
    return !is_small(shape) && !is_large(shape);
  };
  return plan_for(problem, device, Scratch::copies, suits, true);
}

Plan plan_fast_tiles(Any<ops::Cholesky> problem, const Device& device) {
  return plan_for(problem, device, Scratch::fast_tiles, [](const CholeskyShape& shape) {
    return is_large(shape) && shape.accuracy == Accuracy::fast &&
           shape.element_bytes == sizeof(float);
  });
}

Plan plan_tiles(Any<ops::Cholesky> problem, const Device& device) {
  return plan_for(problem, device, Scratch::tiles, is_large);
}

Plan plan_paired_tiles(Any<ops::Cholesky> problem, const Device& device) {
  const bool suits = problem.visit([&](const auto& p) {
    return sizeof(*p.l.data) == sizeof(float) && is_regular(p) &&
           pairs_suit_triangle(triangle_number(detail::ceil_div(p.l.extent[1], tile_size)), 12,
                               device);
  });
  return plan_tiles(problem, device).only_if(suits);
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

template <Factor factor>
cudaError_t launch(Any<ops::Cholesky> problem, const Plan& plan, const Queue& queue) {
  const auto parameters = plan.parameters<Parameters>();
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  const auto here = [&](const auto& group, Index /*scratch_bytes*/) {
    return factor_group<factor>(group, parameters, memory.get(), queue);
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

// The native kernel takes over if the residues find no memory. It needs less.
template <residues::Multiply multiply, residues::FactorPanel factor_panel, Factor native>
cudaError_t launch_residues(Any<ops::Cholesky> problem, const Plan& plan, const Queue& queue) {
  std::shared_ptr<void> memory;
  const cudaError_t error = borrow(plan, queue, memory);
  if (error == cudaErrorMemoryAllocation)
    return launch<native>(problem, plan_tiles(problem, queue.device), queue);
  KILN_TRY(error);
  return residues::factor(detail::lower_form(problem.like(residues::Problem{})), multiply,
                          factor_panel, memory.get(), queue);
}

constexpr Row<ops::Cholesky> rows[] = {
    {"kiln::cuda::cholesky_registers", since<80>, plan_registers, launch<factor_in_registers>},
    {"kiln::cuda::cholesky_one_tile", since<80>, plan_one_tile, launch<factor_one_tile>},
    {"kiln::cuda::sm90::cholesky_fast_tiles", exactly<90>, plan_fast_tiles,
     launch<sm90::factor_tiles_fast>},
    {"kiln::cuda::sm90::cholesky_residues", exactly<90>, residues::plan,
     launch_residues<sm90::multiply_residues, sm90::factor_panel, sm90::factor_tiles>},
    {"kiln::cuda::sm90::cholesky_tiles", exactly<90>, plan_tiles, launch<sm90::factor_tiles>},
    {"kiln::cuda::sm100::cholesky_fast_tiles", in_family_100, plan_fast_tiles,
     launch<sm100::factor_tiles_fast>},
    {"kiln::cuda::sm100::cholesky_residues", exactly<100>, residues::plan,
     launch_residues<sm100::multiply_residues, sm100::factor_panel, sm100::factor_tiles>},
    once_checked<ops::Cholesky>({"kiln::cuda::sm100::paired_cholesky_tiles", in_family_100,
                                 plan_paired_tiles, launch<sm100::factor_paired_tiles>}),
    {"kiln::cuda::sm100::cholesky_tiles", in_family_100, plan_tiles, launch<sm100::factor_tiles>},
    {"kiln::cuda::sm80::cholesky_fast_tiles", since<80>, plan_fast_tiles,
     launch<sm80::factor_tiles_fast>},
    {"kiln::cuda::sm80::cholesky_tiles", since<80>, plan_tiles, launch<sm80::factor_tiles>},
};

}  // namespace

template <>
Table<ops::Cholesky> table<ops::Cholesky>() {
  return {rows, too_old<ops::Cholesky>};
}

}  // namespace kiln::cuda
