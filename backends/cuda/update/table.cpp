#include "runtime/table.hpp"

#include <kiln/base/overlap.hpp>

#include "blocks/pairs.hpp"
#include "blocks/sizes.hpp"

namespace kiln::cuda {

namespace sm80 {
Launcher<ops::Update> update_tiles;
}
namespace sm90 {
Launcher<ops::Update> update_tiles;
}
namespace sm100 {
Launcher<ops::Update> update_tiles, update_paired_tiles;
}

namespace {

constexpr std::string_view sm80_products = "kiln::cuda::sm80::cholesky_tiles";
constexpr std::string_view sm90_products = "kiln::cuda::sm90::cholesky_tiles";
constexpr std::string_view sm100_products = "kiln::cuda::sm100::cholesky_tiles";

// A kernel is also retired with the Cholesky kernel whose tile products it shares.
template <const std::string_view& Products>
Plan plan(Any<ops::Update> problem, const Device& device) {
  if (const auto why = why_retired(device, Products); !why.empty()) return Plan::decline(why);
  return problem.visit([](const auto& p) {
    if (p.c.size() == 0 || p.left.size() == 0) return Plan::accept();
    const bool same = detail::coincide(p.left, p.above);
    return Plan::accept(cache_line + packed_rows_bytes(p.left) +
                        (same ? 0 : packed_rows_bytes(p.above)));
  });
}

Plan plan_paired(Any<ops::Update> problem, const Device& device) {
  return plan<sm100_products>(problem, device).only_if(problem.visit([&](const auto& p) {
    return sizeof(*p.c.data) == sizeof(float) &&
           pairs_suit_triangle(p.c.size() / tile_entries / 2, 3, device);
  }));
}

constexpr Row<ops::Update> rows[] = {
    {"kiln::cuda::sm90::update_tiles", exactly<90>, plan<sm90_products>, sm90::update_tiles},
    once_checked<ops::Update>({"kiln::cuda::sm100::paired_update_tiles", in_family_100, plan_paired,
                               sm100::update_paired_tiles}),
    {"kiln::cuda::sm100::update_tiles", in_family_100, plan<sm100_products>, sm100::update_tiles},
    {"kiln::cuda::sm80::update_tiles", since<80>, plan<sm80_products>, sm80::update_tiles},
};

}  // namespace

template <>
Table<ops::Update> table<ops::Update>() {
  return {rows, too_old<ops::Update>};
}

}  // namespace kiln::cuda
