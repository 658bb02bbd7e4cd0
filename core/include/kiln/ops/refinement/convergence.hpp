#pragma once

// When refinement stops. It goes on while the backward errors halve, as LAPACK's dporfs does, and
// gives up as soon as their rate shows that a factorisation in double would be quicker.

#include <kiln/ops/refinement/problem.hpp>

namespace kiln::detail {

// With more, the residuals would cost all that the float factorisation saves.
inline constexpr Index most_refined_columns = 8;
inline constexpr int most_refinement_steps = 12;

class Convergence {
 public:
  enum Verdict { go_on, converged, stalled };

  int steps() const { return steps_; }

  // For the errors after the next solve.
  Verdict judge(const BackwardErrors& now) {
    constexpr double roundoff = 0x1p-53;
    // Half of the accuracy rule's floor. The rest is for the rounding of the residual itself.
    constexpr double acceptable = 8 * roundoff;
    const BackwardErrors before = last_;
    last_ = now;
    const int left = most_refinement_steps - ++steps_;
    if (now.componentwise <= 2 * roundoff) return converged;
    const bool halves = 2 * now.normwise <= before.normwise;
    if (now.normwise <= acceptable) {
      return left > 0 && (halves || 2 * now.componentwise <= before.componentwise) ? go_on
                                                                                   : converged;
    }
    return halves && now.normwise * std::pow(now.normwise / before.normwise, left) <= acceptable
               ? go_on
               : stalled;
  }

 private:
  BackwardErrors last_{1, 1};  // Those of x = 0.
  int steps_ = 0;
};

}  // namespace kiln::detail
