#include "cases/fixture.hpp"
#include "model/state.hpp"

namespace kiln::support {

std::vector<NamedTarget> targets() {
  return {{"automatic_model",
           [] { return model::can_run() ? make_kokkos_target(Path::automatic) : nullptr; }}};
}

}  // namespace kiln::support
