#include "cases/fixture.hpp"
#include "model/state.hpp"

namespace kiln::support {

std::vector<NamedTarget> targets() {
  return {
      {"cuda_model", [] { return model::can_run() ? make_cuda_target() : nullptr; }},
      {"cuda_model_103", [] { return model::can_run() ? make_cuda_target(Pose{103}) : nullptr; }}};
}

}  // namespace kiln::support
