// A task is a tile of c. A few deep products are split along k, by their shape alone, so the bits
// do not depend on the number of threads.

#include "runtime/launcher.hpp"
#include "syrk/microkernels.hpp"

namespace kiln::host {
namespace {

struct Tasks {
  Index parts, side;
  ThreadPlan thread_plan;
};

template <class T>
Tasks tasks_for(const RankKForm<T>& p, Index threads) {
  if (p.is_empty()) return {1, 1, {}};
  const Index n = p.order();
  const Index parts =
      p.parts_for(64 / tiles_in_triangle(n, block_order), std::max<Index>(2048, 4 * n));
  // Smaller tiles pack more, and serve only to give every thread a few.
  Index side = block_order;
  while (side > block_order / 5 && threads > 1 &&
         p.batch() * parts * tiles_in_triangle(n, side) < 3 * threads)
    side -= block_order / 5;
  return {parts, side,
          ThreadPlan::within(threads, p.batch() * parts * tiles_in_triangle(n, side),
                             rank_k_work_bytes<T>(std::min(n, side)), spare_bytes)
              .sharing(static_cast<Index>(p.split_bytes(parts)))};
}

template <class T>
void run(const RankKForm<T>& p, const Tasks& tasks, const Queue& queue) {
  if (p.is_empty()) return;
  const auto& microkernels = rank_k_microkernels<T>(queue.device.simd);
  const Launcher launcher(queue, tasks.thread_plan);
  T* const products = tasks.parts == 1 ? nullptr : static_cast<T*>(launcher.shared());
  const RankKForm<T> form = tasks.parts == 1 ? p : p.split(tasks.parts, products);
  const Index tiles = tiles_in_triangle(p.order(), tasks.side);
  launcher.for_each_chunked(
      "kiln::syrk::tiles", form.batch() * tiles, [=, &microkernels](Index task, void* work) {
        const Index matrix = tiles == 1 ? task : task / tiles;
        microkernels.multiply(form, matrix, tile_numbered(task - matrix * tiles, tasks.side), work,
                              Operands::of(p.a, p.c, matrix + 1, tiles * tasks.parts == 1 ? 1 : 0));
      });
  if (tasks.parts == 1) return;
  launcher.for_each_chunked(
      "kiln::syrk::parts", p.batch() * p.order(), [=](Index row, void* /*work*/) {
        for (Index j = 0; j <= row % p.order(); ++j)
          p.add_parts(products, tasks.parts, row / p.order(), row % p.order(), j);
      });
}

Plan plan(Any<ops::Syrk> problem, const Device& device) {
  const Tasks tasks =
      problem.visit([&](const auto& p) { return tasks_for(detail::form_of(p), device.threads); });
  return Plan::accept(tasks.thread_plan.borrowed_bytes(), tasks);
}

void launch(Any<ops::Syrk> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) { run(detail::form_of(p), plan.parameters<Tasks>(), queue); });
}

}  // namespace

template <>
Table<ops::Syrk> table<ops::Syrk>() {
  return one_row<ops::Syrk, plan, launch>();
}

}  // namespace kiln::host
