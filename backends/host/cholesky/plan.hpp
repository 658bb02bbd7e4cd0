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
  Crew crew;
};

template <class T>
inline constexpr Index step_room = std::max(strips_room<T>(block_order), factor_room(block_order));

// For any matrix of order up to n. The excess of a large one's diagonal follows the steps' room.
template <class T>
constexpr Index whole_room(Index n) {
  static_assert(step_room<T> >= factor_room(largest_unblocked));
  return n <= largest_unblocked ? factor_room(n) : step_room<T> + n * Index{sizeof(T)};
}

template <class T>
CholeskyPlan plan_cholesky(Index threads, Index lanes, Index batch, Index n) {
  const Index budget = batch * n * n * Index{sizeof(T)};
  if (budget == 0) return {CholeskyPlan::by_matrix, {}};
  if (n <= largest_in_lanes && batch > line_bytes / Index{sizeof(T)})
    return {CholeskyPlan::in_lanes,
            Crew::within(threads, detail::ceil_div(batch, lanes), batch_room(n), budget)};
  // Whole matrices need no launches between their steps, if there are enough to go round.
  if (n <= largest_unblocked || 4 * batch >= 3 * round_up(batch, threads))
    return {CholeskyPlan::by_matrix, Crew::within(threads, batch, whole_room<T>(n), budget)};
  const Index excess = batch * n * Index{sizeof(T)};
  Crew crew = Crew::within(threads, threads, step_room<T>, budget - excess);
  crew.shared_bytes = excess;
  return {CholeskyPlan::by_step, crew};
}

template <class T>
const CholeskyLoops<T>& cholesky_loops(const Device& device) {
  return get<CholeskyLoops<T>>(built_for<CholeskyFamily>(device.simd));
}

}  // namespace kiln::host
