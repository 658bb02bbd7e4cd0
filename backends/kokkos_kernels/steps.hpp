#pragma once

// For the rows that are made of other calls.

#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/team/crossing.hpp>

#include "blas.hpp"

namespace kiln::kokkos_kernels {

// Calls `run(place, options for its steps, the problem)`. Each step goes to the vendor or to a team
// policy, neither of which needs a workspace.
template <class Op, class Run>
void run_in_steps(Any<Op> problem, const Queue& queue, const Run& run) {
  Options options;
  options.path = Path::generic;
  options.team_size = queue.options.team_size;
  options.simd = Simd::none;
  problem.visit([&](const auto& p) {
    queue.device.visit_place([&](const auto& place) { run(place, options, p); });
  });
}

// c = alpha·a·b + beta·c for each matrix. A vendor adds all of k to one running sum, whose error
// grows with its length when the terms are alike, so k is cut up.
template <class Place, class T>
void multiply_each(const Place& place, const Options& options, const BatchedGemmProblem<T, T>& p) {
  constexpr Index depth = 1024;
  for (Index at = 0; at < p.batch() && p.c.size() > 0; ++at) {
    const GemmProblem<T, T> all = p.matrix(at);
    for (Index k = 0; k < p.k(); k += depth) {
      dispatch::run(place,
                    GemmProblem<T, T>{block(all.a, 0, k, p.m(), depth), segment(all.b, k, depth),
                                      all.c, all.alpha, k == 0 ? all.beta : 1},
                    options);
    }
  }
}

// Copies the entries with j ≤ i + lead, a square to a team.
template <class T>
struct CopyTriangle {
  using Scratch = portable::NoScratch;
  static constexpr int side = 64;
  static constexpr int width = 2 * side;

  Strided<const T, 3> from;
  Strided<T, 3> to;
  Index lead;
  OtherTriangle other;

  KOKKOS_INLINE_FUNCTION Index squares(int axis) const {
    return detail::ceil_div(to.extent[axis], side);
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const Index matrix = task / (squares(1) * squares(2));
    const Index row = task / squares(2) % squares(1) * side;
    const Index column = task % squares(2) * side;
    team::for_each(member, width, [&](int lane) {
      detail::Crossing::of_tile<side, side, width>(detail::lies_by_rows(to), lane)
          .copy(block(slice(from, matrix), row, column, side, side),
                block(slice(to, matrix), row, column, side, side), lead + row - column, other);
    });
  }

  template <class Place>
  void run(const Place& place, const Options& options) const {
    portable::for_each_task("kiln::copy_triangle", place, options,
                            to.extent[0] * squares(1) * squares(2), *this);
  }
};

}  // namespace kiln::kokkos_kernels
