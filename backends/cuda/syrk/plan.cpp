// Which kernel suits a syrk, and the memory that it takes.

#include <kiln/cuda/shapes.hpp>

#include "blocks/pairs.hpp"
#include "runtime/rates.hpp"
#include "syrk/kernels.hpp"

namespace kiln::cuda::syrk {
namespace {

bool exceeds_a_grid(Any<RankKForms> form) {
  return form.visit([](const auto& p) {
    return p.batch() > max_blocks || p.order() > Index{tile_size} << 15 ||
           p.depth() > Index{16} * INT_MAX;
  });
}

template <class T>
Plan plan_groups(const RankKForm<T>& p) {
  if (p.is_empty()) return Plan::accept();
  // The parts of a split take scratch memory too.
  const Index result = p.parts > 1 ? -bytes_of(p.c) : p.triangular ? 0 : bytes_of(p.c);
  const Index budget = bytes_of(p.a) + result + spare_scratch_bytes - 4 * cache_line;
  PackedTiles<T> packed{tiles_in(p.order()), 1, p.triangular};
  const Index deep = std::max<Index>(1, detail::ceil_div(p.depth(), tile_size));
  packed.deep = static_cast<int>(p.triangular ? deep : even_group(deep, budget / packed.bytes(1)));
  const Index most = std::min(budget / packed.bytes(1), max_blocks / triangle_number(packed.down));
  const TileGroup group{even_group(p.batch(), most), packed.deep};
  return Plan::accept(cache_line + packed.bytes(group.matrices), group);
}

}  // namespace

Plan plan_columns(Any<RankKForms> form, const Device& device) {
  if (exceeds_a_grid(form)) return too_large();
  return form.visit([&](const auto& p) {
    if (!has_fast_fp64(device) || (is_batch_fastest(p.a) && p.parts == 1))
      return Plan::accept().only_if(p.order() <= largest_in_columns);
    return Plan::accept().only_if(p.order() <= 16 && p.depth() <= 64);
  });
}

Plan plan_fragments(Any<RankKForms> form, const Device& device) {
  if (exceeds_a_grid(form)) return too_large();
  return form.visit([&](const auto& p) {
    return if_fp64_serves(sizeof(p.alpha), device,
                          Plan::accept().only_if(p.order() <= largest_in_fragments));
  });
}

Plan plan_tiles(Any<RankKForms> form, const Device& device) {
  if (exceeds_a_grid(form)) return too_large();
  return form.visit([&](const auto& p) {
    return plan_groups(p).yielding_if(sizeof(p.alpha) == 4 && !has_fast_words(device) &&
                                      p.order() >= smallest_for_a_vendor);
  });
}

Plan plan_paired_tiles(Any<RankKForms> form, const Device& device) {
  return plan_tiles(form, device).only_if(form.visit([&](const auto& p) {
    return sizeof(p.alpha) == sizeof(float) &&
           pairs_suit_triangle(triangle_number(detail::ceil_div(p.order(), tile_size)), 3, device);
  }));
}

}  // namespace kiln::cuda::syrk
