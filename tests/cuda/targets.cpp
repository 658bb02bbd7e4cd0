#include "cases/fixture.hpp"

namespace kiln::support {

std::vector<NamedTarget> targets() { return {{"cuda", make_cuda_target}}; }

}  // namespace kiln::support
