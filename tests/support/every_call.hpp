#pragma once

// One call down each route of each operation, for tests of how calls behave towards an application.

#include "cases/fixture.hpp"

namespace kiln::support {

struct SampleCall {
  std::string name;
  std::function<void(int seed)> fill;  // Its inputs.
  std::function<void(Workspace*)> run;
  std::function<std::vector<double>()> result;
  AnyProblem problem{};

  std::vector<double> answer(int seed, Workspace* workspace = nullptr) const {
    fill(seed);
    run(workspace);
    return result();
  }
};

// Runs nothing yet. Calls that the target has no kernel for are left out.
std::vector<SampleCall> every_call(const Target& target);

}  // namespace kiln::support
