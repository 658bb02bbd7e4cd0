#pragma once

// The tile kernel on CTA pairs. Below the diagonal, tiles (2r, j) and (2r + 1, j) go together, on
// the later of their tickets. So all that they need still has an earlier one.

#include "blocks/tile_product/pairs.cuh"
#include "cholesky/tiles/tasks.cuh"

namespace kiln::cuda {

// For a warp of each block, and a batch whose matrices are all alike.
template <class T>
__device__ Task take_paired_ticket(const CholeskyProblem<T>& p, const TileScratch& scratch,
                                   Schedule& schedule, TaskMailbox& mailbox, unsigned count) {
  Task task{};
  if (ptx::cluster_rank() == 1) {
    if (lane_index() == 0) task = mailbox.take<Task>(count);
    const auto spread = [](int value) { return __shfl_sync(all_lanes, value, 0); };
    return {spread(task.matrix), spread(task.row), spread(task.column)};
  }
  do {
    task = take_ticket(p, scratch, schedule);
  } while (task.row % 2 == 0 && task.row > task.column && task.row + 1 < scratch.tiles());
  const bool has_partner = task.row % 2 == 1 && task.row - 1 > task.column;
  if (lane_index() == 0) mailbox.post(has_partner ? task : idle_beside(task), count);
  __syncwarp();
  return {task.matrix, has_partner ? task.row - 1 : task.row, task.column};
}

// For the consumers of an idle block, in place of `finish_tile`.
template <class Product, class T, class Stages>
__device__ void accompany_tile(TaskSlot<T>& slot, Stages& ring, typename Product::Cursor& cursor,
                               const Task& task) {
  const bool diagonal = task.row == task.column;
  Product::accompany(ring, cursor, diagonal ? task.column - 1 : task.column);
  pass_stages(ring, !diagonal ? tile_warps : task.column > 0 ? tile_chunks<Product> : 0);
  for (int panel = 0; panel < tile_warps; ++panel) slot.finish(panel, Lane::kept());
}

}  // namespace kiln::cuda
