#pragma once

#include "runtime/table.hpp"

namespace kiln::cuda {

// The complex operation that is induced from `Op`. Its plan declines if that of a real step does.
template <class Op>
struct Induced {
  static Planner<ops::Complex<Op>> plan;
  static Launcher<ops::Complex<Op>> launch;
};

}  // namespace kiln::cuda
