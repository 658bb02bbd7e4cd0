#include "cases/fixture.hpp"

namespace kiln::support {

std::vector<NamedTarget> targets() {
  return {{"cuda", [] { return make_cuda_target(); }},
          {"cuda_as_80", [] { return make_cuda_target(Pose{80}); }},
          {"cuda_as_86", [] { return make_cuda_target(Pose{86}); }}};
}

}  // namespace kiln::support
