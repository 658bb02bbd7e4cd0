#pragma once

// With a product whose `group` is 2, the two blocks of a CTA pair take tiles that have the same B
// and the same depth. The even block takes the tickets for both. Where a tile has no such partner,
// the odd block is idle: it passes the same stages through its ring for its half of B, and stores
// nothing. An idle block's task is its partner's, with the row's bits inverted.

#include "blocks/tile_product/contract.cuh"

namespace kiln::cuda {

template <class Task>
__device__ Task idle_beside(Task task) {
  task.row = ~task.row;
  return task;
}

template <int Group, class Task>
__device__ bool is_idle(const Task& task) {
  return Group == 2 && task.row < 0;
}

// The task whose stages the block fills.
template <int Group, class Task>
__device__ Task followed(const Task& task) {
  return is_idle<Group>(task) ? idle_beside(task) : task;
}

// For an idle block's consumers, and stages that no product reads.
template <class Stages>
__device__ void pass_stages(Stages& ring, int count) {
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    ring.take();
    ring.release();
  }
}

// Takes the odd block its tasks, whose `matrix` is negative for the last. It lies in the shared
// memory of both, and one thread of each uses it.
class TaskMailbox {
 public:
  __device__ void init() {
    posted_.init(1);
    taken_.init(1);
  }

  template <class Task>
  __device__ void post(const Task& task, unsigned count) {
    taken_.wait(count % 2 ^ 1);
    posted_.store_in(
        1, words_,
        {__int_as_float(task.matrix), __int_as_float(task.row), __int_as_float(task.column), 0});
  }

  // Nobody would wait for the last to be taken, and an arrival must not outlive its block.
  template <class Task>
  __device__ Task take(unsigned count) {
    posted_.arrive_expecting(sizeof(words_));
    posted_.wait(count % 2);
    const Task task{words_[0], words_[1], words_[2]};
    taken_.arrive_in(0, task.matrix >= 0);
    return task;
  }

 private:
  alignas(16) int words_[4];
  ptx::Barrier posted_, taken_;
};

}  // namespace kiln::cuda
