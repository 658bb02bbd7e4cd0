#include "runtime/table.hpp"

namespace kiln::cuda {

Launcher<ops::Logdet> launch_logdet;

namespace {

Plan plan(Any<ops::Logdet> problem, const Device& /*device*/) {
  const Index batch = problem.visit([](const auto& p) { return detail::batch_of(p); });
  return batch > max_blocks ? too_large() : Plan::accept();
}

constexpr Row<ops::Logdet> rows[] = {
    {"kiln::cuda::logdet", since<80>, plan, launch_logdet},
};

}  // namespace

template <>
Table<ops::Logdet> table<ops::Logdet>() {
  return {rows, too_old<ops::Logdet>};
}

}  // namespace kiln::cuda
