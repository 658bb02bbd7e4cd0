#pragma once

#include <kiln/ops/triangular/complex.hpp>

namespace kiln::induced {

template <class Machine, class T>
void run(const Steps<Machine>& steps, const CholeskySolveProblem<T>& p) {
  for (const Sweeps way : {Sweeps::forward, Sweeps::backward}) {
    if (detail::has_sweep(p, way)) run(steps, detail::trsm_of(p, way));
  }
}

}  // namespace kiln::induced
