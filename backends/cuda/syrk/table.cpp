#include "blocks/mixed_groups.hpp"
#include "blocks/pairs.hpp"
#include "syrk/kernels.hpp"

namespace kiln::cuda {

template <>
Table<ops::Syrk> table<ops::Syrk>();

namespace {

// A few deep products are split along k until they fill the device.
template <class T>
Index parts_of(const RankKForm<T>& p, const Device& device) {
  const Index blocks = p.order() <= 48 ? 8 : p.order() <= largest_in_fragments ? 2 : 1;
  const Index tiles = std::max<Index>(1, triangle_number(tiles_in(p.order())));
  return p.parts_for(blocks * device.multiprocessors / tiles, std::max<Index>(256, 2 * p.order()));
}

template <class T>
RankKForm<T> split(const RankKForm<T>& p, Index parts, void* memory) {
  return parts == 1 ? p : p.split(parts, static_cast<T*>(memory));
}

// The parts of a split come first in scratch memory.
template <Planner<RankKForms> plan_form, Starter<RankKForms> start_form>
struct OnForm {
  template <class T>
  static std::size_t head_bytes(const RankKForm<T>& p, Index parts) {
    return detail::ceil_div(p.split_bytes(parts), cache_line) * cache_line;
  }

  static Plan plan(Any<ops::Syrk> problem, const Device& device) {
    return problem.visit([&](const auto& p) {
      const auto form = detail::form_of(first_group(p));
      const Index parts = parts_of(form, device);
      const Plan own = plan_form(split(form, parts, nullptr), device);
      return own.taking(head_bytes(form, parts) + own.workspace_bytes());
    });
  }

  static cudaError_t launch(Any<ops::Syrk> problem, const Plan& plan, const Queue& queue) {
    return problem.visit([&](const auto& p) {
      const auto form = detail::form_of(p);
      if (form.is_empty()) return cudaSuccess;
      const Index parts = parts_of(form, queue.device);
      std::shared_ptr<void> memory;
      KILN_TRY(borrow(plan, queue, memory));
      KILN_TRY(start_form(split(form, parts, memory.get()), plan,
                          static_cast<char*>(memory.get()) + head_bytes(form, parts), queue));
      return parts == 1 ? cudaSuccess : syrk::add_parts(form, memory.get(), parts, queue);
    });
  }
};

template <Planner<RankKForms> plan, Starter<RankKForms> start>
constexpr Row<ops::Syrk> row(std::string_view name, bool (*needs)(const Device&)) {
  using Kernel = OnForm<plan, start>;
  return {name, needs, Kernel::plan, launch_groups<ops::Syrk, Kernel::plan, Kernel::launch>};
}

constexpr Row<ops::Syrk> rows[] = {
    row<syrk::plan_columns, syrk::start_columns>("kiln::cuda::syrk_columns", since<80>),
    row<syrk::plan_fragments, syrk::start_fragments>("kiln::cuda::syrk_fragments", since<80>),
    row<syrk::plan_tiles, sm90::start_syrk_tiles>("kiln::cuda::sm90::syrk_tiles", exactly<90>),
    once_checked(row<syrk::plan_paired_tiles, sm100::start_paired_syrk_tiles>(
        "kiln::cuda::sm100::paired_syrk_tiles", in_family_100)),
    row<syrk::plan_tiles, sm100::start_syrk_tiles>("kiln::cuda::sm100::syrk_tiles", in_family_100),
    row<syrk::plan_tiles, sm80::start_syrk_tiles>("kiln::cuda::sm80::syrk_tiles", since<80>),
};

}  // namespace

template <>
Table<ops::Syrk> table<ops::Syrk>() {
  return {rows, too_old<ops::Syrk>};
}

}  // namespace kiln::cuda
