#include <kiln/ops/refinement/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Refinement> compiled() {
  return over<ops::Refinement>();
}

}  // namespace kiln::dispatch
