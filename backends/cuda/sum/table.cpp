#include "runtime/table.hpp"

namespace kiln::cuda {

Planner<ops::Sum> plan_sum;
Launcher<ops::Sum> launch_sum;
namespace sm100 {
Planner<ops::Sum> plan_sum;
Launcher<ops::Sum> launch_sum;
}  // namespace sm100

namespace {

constexpr Row<ops::Sum> rows[] = {
    {"kiln::cuda::sm100::sum", in_family_100, sm100::plan_sum, sm100::launch_sum},
    {"kiln::cuda::sum", since<80>, plan_sum, launch_sum},
};

}  // namespace

template <>
Table<ops::Sum> table<ops::Sum>() {
  return {rows, too_old<ops::Sum>};
}

}  // namespace kiln::cuda
