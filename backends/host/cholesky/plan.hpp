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

template <class T>
inline constexpr Index step_work_bytes = std::max(strips_work_bytes<T>(block_order),
                                                  factor_work_bytes(block_order));

// For any matrix of order up to n. The excess of a large one's diagonal follows the steps'
// workspace.
template <class T>
constexpr Index whole_work_bytes(Index n) {
  static_assert(step_work_bytes<T> >= factor_work_bytes(largest_unblocked));
  return n <= largest_unblocked ? factor_work_bytes(n) : step_work_bytes<T> + n * Index{sizeof(T)};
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
  const Index excess = batch * n * Index{sizeof(T)};
  ThreadPlan thread_plan =
      ThreadPlan::within(threads, threads, step_work_bytes<T>, budget - excess);
  thread_plan.shared_bytes = excess;
  return {CholeskyPlan::by_step, thread_plan};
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
