#pragma once

// Many small matrices are factored side by side in the lanes of a vector, and others of moderate
// size whole, a team each; both add in the same order. Large ones are blocked and right-looking.
// So a factor's bits depend on neither its batch nor the number of threads.

#include "cholesky/microkernels.hpp"
#include "runtime/launcher.hpp"

namespace kiln::host {

inline constexpr Index largest_in_lanes = 32;
inline constexpr Index largest_unblocked = 512;

struct CholeskyPlan {
  enum { in_lanes, by_matrix, by_step } way;
  ThreadPlan thread_plan;
};

inline constexpr Index step_work_bytes = factor_work_bytes(block_order);

// The elements that the tasks of a large matrix share: the excess of its diagonal, and then a
// step's packed rows.
template <class T>
constexpr Index excess_size(Index n) {
  return round_up(n, line_bytes / sizeof(T));
}
template <class T>
constexpr Index shared_size(Index n) {
  return excess_size<T>(n) + packed_size<T>(n - block_order);
}

// For any matrix of order up to n. What a large one's tasks share follows their workspace.
template <class T>
constexpr Index whole_work_bytes(Index n) {
  constexpr auto blocked = [](Index order) {
    return step_work_bytes + shared_size<T>(order) * Index{sizeof(T)};
  };
  static_assert(blocked(largest_unblocked) >= factor_work_bytes(largest_unblocked));
  return n <= largest_unblocked ? factor_work_bytes(n) : blocked(n);
}

template <class T>
CholeskyPlan plan_lanes(Index threads, Index lanes, Index batch, Index n) {
  return {CholeskyPlan::in_lanes,
          ThreadPlan::within(threads, detail::ceil_div(batch, lanes), batch_work_bytes<T>(n),
                             batch * n * n * Index{sizeof(T)})};
}

template <class T>
CholeskyPlan plan_cholesky(Index threads, Index lanes, Index batch, Index n) {
  const Index budget = batch * n * n * Index{sizeof(T)};
  if (budget == 0) return {CholeskyPlan::by_matrix, {}};
  if (n <= largest_in_lanes && batch > line_bytes / Index{sizeof(T)})
    return plan_lanes<T>(threads, lanes, batch, n);
  // Whole matrices need no launches between their steps, if there are enough to go round.
  if (n <= largest_unblocked || 4 * batch >= 3 * round_up(batch, threads))
    return {CholeskyPlan::by_matrix,
            ThreadPlan::within(threads, batch, whole_work_bytes<T>(n), budget)};
  const Index shared = batch * shared_size<T>(n) * Index{sizeof(T)};
  return {CholeskyPlan::by_step,
          ThreadPlan::within(threads, threads, step_work_bytes, budget - shared).sharing(shared)};
}

template <class T>
const CholeskyMicrokernels<T>& cholesky_microkernels(const Device& device) {
  return get<CholeskyMicrokernels<T>>(built_for<CholeskyFamily>(device.simd));
}

template <class T>
const LaneMicrokernels<T>& lane_microkernels(const Device& device) {
  return get<LaneMicrokernels<T>>(built_for<CholeskyFamily>(device.simd));
}

}  // namespace kiln::host
