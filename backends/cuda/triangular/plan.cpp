// Which kernel suits a trsm or a trmm, and the memory that it takes.

#include <kiln/cuda/shapes.hpp>

#include "blocks/pairs.hpp"
#include "runtime/rates.hpp"
#include "triangular/kernels.hpp"
#include "triangular/tiles/scratch.hpp"

namespace kiln::cuda::triangular {
namespace {

using detail::ceil_div;

struct Shape {
  Index batch, n, columns;
  int element_bytes;
  bool batch_fastest;
  bool has_rivals;  // Whether the kernels for trsm alone could take it.

  Index down() const { return ceil_div(n, tile_size); }
  bool exceeds_a_grid() const {
    return n > INT_MAX / 2 || batch > max_blocks / std::max<Index>(1, columns);
  }
};

Shape shape_of(Any<LeftForms> form) {
  return form.visit([](const auto& p) {
    return Shape{p.batch(),
                 p.order(),
                 p.columns(),
                 sizeof(p.alpha),
                 is_batch_fastest(p.b),
                 p.solves() && !p.from_identity};
  });
}

// In microseconds: a start, a link of the chain through a matrix's rows of tiles, and a
// block's time for a tile on the diagonal and for one below it.
struct Cost {
  double start, link, diagonal, below;
  Index columns;  // That a block takes.

  double of(const Shape& shape, const Device& device) const {
    const auto down = static_cast<double>(shape.down());
    const double work = static_cast<double>(shape.batch * ceil_div(shape.columns, columns)) * down *
                        (diagonal + below * (down - 1) / 2);
    return start + std::max(link * down, work / std::max(1, device.multiprocessors));
  }
};

// For a device that has not been measured: a tile's time is that of its products or of reading it,
// and a link adds some trips to L2.
Cost published_cost(const Shape& shape, Index columns, double products) {
  const double reading = tile_entries * shape.element_bytes / l2_bytes_per_cycle;
  const double multiplying = static_cast<double>(tile_entries * columns) / products;
  const double tile = std::max(reading, multiplying) / cycles_per_microsecond;
  const double diagonal = columns == 1 ? 6 * tile : tile;  // Which is then inverted.
  return {6, columns == 1 ? 2 : 3 + 2 * tile, diagonal, tile, columns};
}

// The other costs are measured on an H100.
double vector_time(const Shape& shape, const Device& device) {
  if (!is_like_h100(device))
    return published_cost(shape, 1, published_rates(device).doubles).of(shape, device);
  const bool is_float = shape.element_bytes == sizeof(float);
  return Cost{12, is_float ? 1.5 : 2, 14, is_float ? 1.6 : 2.4, 1}.of(shape, device);
}

double chains_time(const Shape& shape, const Device& device) {
  if (!is_like_h100(device))
    return published_cost(shape, 16, published_rates(device).doubles).of(shape, device);
  const bool is_float = shape.element_bytes == sizeof(float);
  return Cost{6, is_float ? 4.6 : 5.1, 3.5, is_float ? 2.3 : 2.8, 16}.of(shape, device);
}

double tiles_time(const Shape& shape, const Device& device) {
  const bool is_float = shape.element_bytes == sizeof(float);
  const double each = is_float ? 7 : 10;
  const double packing = Cost{6, 0, each, each, shape.columns + 1}.of(shape, device);
  if (!is_like_h100(device)) {
    // A whole tile of sums keeps the tensor cores much nearer to their peak than a chain's does.
    const Rates rates = published_rates(device);
    const double products = 1.5 * (is_float ? rates.halves / 6 : rates.doubles);
    return packing + published_cost(shape, tile_size, products).of(shape, device);
  }
  return packing + (is_float ? Cost{4, 13.5, 16, 5, tile_size} : Cost{4, 20, 20, 10.5, tile_size})
                       .of(shape, device);
}

template <class T>
Plan plan_groups(const LeftForm<T>& p) {
  if (p.is_empty()) return Plan::accept();
  const Index operands = bytes_of(p.a) + (p.a.data == p.b.data ? 0 : bytes_of(p.b));
  const auto bytes = [&](Index matrices, Index strips) {
    return TileScratch<T>(p.order(), shares_triangle(p), {matrices, strips}).bytes();
  };
  // Both have room for counters.
  const Index budget = operands + spare_scratch_bytes - 4 * cache_line;
  const Index strip_bytes = TileScratch<T>(p.order(), false, {1, 1}).x.bytes(1) +
                            tiles_in(p.order()) * Index{sizeof(int)};
  const Index triangle_bytes = TileScratch<T>(p.order(), false, {1, 1}).l.bytes(1);
  const Index strips = ceil_div(p.columns(), tile_size);
  const Index shared_bytes = shares_triangle(p) ? triangle_bytes : 0;
  const TileGroup group{
      even_group(p.batch(),
                 (budget - shared_bytes) / (triangle_bytes - shared_bytes + strips * strip_bytes)),
      even_group(strips, (budget - triangle_bytes) / strip_bytes)};
  return Plan::accept(bytes(group.matrices, group.strips), group);
}

}  // namespace

Plan plan_columns(Any<LeftForms> form, const Device& device) {
  const Shape shape = shape_of(form);
  if (shape.exceeds_a_grid()) return too_large();
  const bool leaves_largest =
      has_fast_fp64(device) && shape.element_bytes == sizeof(double) && !shape.batch_fastest;
  return Plan::accept().only_if(shape.n <= largest_in_columns / (leaves_largest ? 2 : 1));
}

Plan plan_fragments(Any<LeftForms> form, const Device& device) {
  const Shape shape = shape_of(form);
  if (shape.exceeds_a_grid()) return too_large();
  return if_fp64_serves(shape.element_bytes, device,
                        Plan::accept().only_if(shape.n <= largest_in_fragments));
}

Plan plan_vector(Any<LeftForms> form, const Device& device) {
  const Shape shape = shape_of(form);
  if (shape.exceeds_a_grid()) return too_large();
  const Index chains = shape.batch * shape.columns;
  return Plan::accept(cache_line + chains * shape.down() * tile_size * sizeof(double))
      .only_if(shape.down() >= 4 &&
               (chains <= 2 || (chains <= device.multiprocessors &&
                                vector_time(shape, device) < chains_time(shape, device))));
}

Plan plan_tiles(Any<LeftForms> form, const Device& device) {
  const Shape shape = shape_of(form);
  if (shape.exceeds_a_grid()) return too_large();
  const bool is_float = shape.element_bytes == sizeof(float);
  const bool has_rivals = shape.has_rivals && (!is_float || has_fast_fp64(device));
  return form.visit([](const auto& p) { return plan_groups(p); })
      .only_if(!has_rivals || tiles_time(shape, device) < chains_time(shape, device))
      .yielding_if(is_float && !has_fast_words(device) &&
                   std::min(shape.n, shape.columns) >= smallest_for_a_vendor);
}

Plan plan_paired_tiles(Any<LeftForms> form, const Device& device) {
  const Shape shape = shape_of(form);
  return plan_tiles(form, device)
      .only_if(shape.element_bytes == sizeof(float) && shape.down() > 2 &&
               pairs_suit_rectangles(shape.batch, ceil_div(shape.columns, tile_size), shape.down(),
                                     device));
}

// Chains run in groups whose mailboxes fit in 32 MiB.
Plan plan_chains(Any<LeftForms> form, const Device& device) {
  constexpr Index set = 16;
  const Shape shape = shape_of(form);
  if (shape.exceeds_a_grid()) return too_large();
  const Index tiles = shape.down();
  // Wide chains read the factor half as often, and pay once narrow ones more than fill the device.
  const Index narrow_blocks = shape.batch * ceil_div(shape.columns, set) * tiles;
  const bool wide = has_large_shared_memory(device) && shape.columns > set && tiles > 1 &&
                    narrow_blocks > 2 * device.multiprocessors;
  // Two blocks to a multiprocessor leave too few registers, which slows the hand-over of each
  // panel.
  const int resident = !wide && narrow_blocks > device.multiprocessors ? 2 : 1;
  const int sets = wide ? 2 : 1;
  const Index per_matrix = ceil_div(shape.columns, sets * set);
  Chains chains{
      sets, resident, per_matrix, shape.batch * per_matrix,
      (tiles - 1) * tile_size * std::min(shape.columns, sets * set) * Index{sizeof(double)}};
  Index bytes = 0;
  if (tiles > 1 && chains.group > 0) {
    chains.group =
        even_group(chains.group, ((Index{32} << 20) - cache_line) / chains.mailbox_bytes);
    bytes = cache_line + chains.group * chains.mailbox_bytes;
  }
  return if_fp64_serves(shape.element_bytes, device, Plan::accept(bytes, chains));
}

}  // namespace kiln::cuda::triangular
