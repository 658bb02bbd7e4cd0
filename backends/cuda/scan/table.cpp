#include "runtime/table.hpp"

namespace kiln::cuda {

Planner<ops::Scan> plan_scan;
Launcher<ops::Scan> launch_scan;
namespace sm100 {
Planner<ops::Scan> plan_scan;
Launcher<ops::Scan> launch_scan;
}  // namespace sm100

namespace {

constexpr Row<ops::Scan> rows[] = {
    {"kiln::cuda::sm100::scan", in_family_100, sm100::plan_scan, sm100::launch_scan},
    {"kiln::cuda::scan", since<80>, plan_scan, launch_scan},
};

}  // namespace

template <>
Table<ops::Scan> table<ops::Scan>() {
  return {rows, too_old<ops::Scan>};
}

}  // namespace kiln::cuda
