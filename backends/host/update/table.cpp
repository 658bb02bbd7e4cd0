// A task is a tile of c. The microkernels take rectangles and triangles, so a tile that the
// diagonal crosses is cut into those.

#include "cholesky/plan.hpp"

namespace kiln::host {
namespace {

template <class T>
void update_tile(const CholeskyMicrokernels<T>& microkernels, const UpdateProblem<T>& p, int row,
                 int column, void* work) {
  const auto bottom = static_cast<int>(detail::smaller(row + block_order, p.c.extent[0]));
  const auto end =
      static_cast<int>(detail::smaller(column + block_order, p.columns_in(bottom - 1)));
  const auto top = [&](int j) { return std::max(row, p.first_row(j)); };
  for (int j = column, width = 0; j < end; j += width) {
    const int first = top(j);
    const int slope = j + 1 < end && top(j + 1) == first + 1 ? 1 : 0;
    width = top(end - 1) == first ? end - j : 1;
    while (j + width < end && top(j + width) == first + slope * width) ++width;
    const auto c = block(p.c, first, j, bottom - first, width);
    microkernels.update(segment(p.left, first, bottom - first), segment(p.above, j, width),
                        slope == 1 ? 0 : width, c, c, work);
  }
}

template <class T>
Index tile_count(const UpdateProblem<T>& p) {
  if (p.left.size() == 0) return 0;
  return detail::ceil_div(p.c.extent[0], block_order) *
         detail::ceil_div(p.c.extent[1], block_order);
}

template <class T>
ThreadPlan threads_for(const UpdateProblem<T>& p, int threads) {
  if (tile_count(p) == 0) return {};
  return ThreadPlan::within(threads, tile_count(p), strips_work_bytes<T>(block_order),
                            (p.c.size() + p.left.size()) * Index{sizeof(T)});
}

template <class T>
void update(const UpdateProblem<T>& p, const ThreadPlan& thread_plan, const Queue& queue) {
  const auto& microkernels = cholesky_microkernels<T>(queue.device);
  const Index down = detail::ceil_div(p.c.extent[0], block_order);
  Launcher(queue, thread_plan)
      .for_each_ticket("kiln::update::tiles", tile_count(p),
                       [=, &microkernels](Index tile, void* work) {
                         update_tile(microkernels, p, static_cast<int>(tile % down * block_order),
                                     static_cast<int>(tile / down * block_order), work);
                       });
}

Plan plan(Any<ops::Update> problem, const Device& device) {
  const ThreadPlan thread_plan =
      problem.visit([&](const auto& p) { return threads_for(p, device.threads); });
  return Plan::accept(thread_plan.borrowed_bytes(), thread_plan);
}

void launch(Any<ops::Update> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) { update(p, plan.parameters<ThreadPlan>(), queue); });
}

}  // namespace

template <>
Table<ops::Update> table<ops::Update>() {
  return one_row<ops::Update, plan, launch>();
}

}  // namespace kiln::host
