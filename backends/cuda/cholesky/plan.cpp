#include "cholesky/plan.hpp"

#include "blocks/mixed_groups.hpp"
#include "cholesky/launchers.hpp"
#include "cholesky/tiles/scratch.hpp"

namespace kiln::cuda {
namespace {

using detail::ceil_div;

// What scratch memory may take beyond the size of the input.
constexpr Index spare_bytes = Index{64} << 20;

bool has_tiles(Scratch scratch) {
  return scratch == Scratch::tiles || scratch == Scratch::fast_tiles;
}

TileScratch tile_scratch(Index n, const CholeskyShape& shape, Scratch scratch) {
  const int real_bytes = shape.element_bytes / shape.parts;
  const bool halves = scratch == Scratch::fast_tiles && real_bytes == sizeof(float);
  return {std::max<Index>(n, 1) * shape.parts, real_bytes, halves ? 2 : real_bytes / shape.parts};
}

}  // namespace

CholeskyPlan plan_groups(const CholeskyShape& shape, Scratch scratch) {
  const bool tiled = has_tiles(scratch);
  if (scratch == Scratch::none || shape.batch == 0 || !(tiled || shape.batch_fastest))
    return {shape.batch};
  const TileScratch tiles = tile_scratch(shape.n, shape, scratch);
  const Index line = cache_line / shape.element_bytes;
  // Complex matrices are read where they lie.
  const Index pitch = shape.batch_fastest && shape.parts == 1 ? ceil_div(shape.n, line) * line : 0;
  const Index triangle = triangle_number(tiles.tiles()) * tile_entries;
  const bool packed = tiled && triangle < pitch * shape.n;
  const Index copy = packed ? triangle : pitch * shape.n;
  const auto bytes = [&](Index matrices) {
    return matrices * copy * shape.element_bytes + (tiled ? tiles.bytes(matrices) : 0);
  };
  const Index each = bytes(1) - bytes(0);
  if (each == 0) return {shape.batch};
  const Index limit = shape.batch * shape.n * shape.n * shape.element_bytes + spare_bytes;
  const Index most = (limit - bytes(0)) / each;
  const Index group = ceil_div(shape.batch, ceil_div(shape.batch, most));
  return {group, bytes(group), copy, packed ? tile_size : pitch, packed};
}

MixedGroup plan_group(const CholeskyShape& shape, const MixedOrders& mixed, Index first,
                      Scratch scratch) {
  const MixedOrders alike = group_at(mixed, first, largest_in_registers);
  if (!has_tiles(scratch)) return {alike, 0};
  const TileScratch tiles = tile_scratch(alike.largest, shape, scratch);
  const Index limit = mixed.entries * shape.element_bytes + spare_bytes - tiles.bytes(0);
  const MixedOrders group =
      group_at(mixed, first, largest_in_registers, limit / (tiles.bytes(1) - tiles.bytes(0)));
  return {group, tiles.bytes(group.count)};
}

}  // namespace kiln::cuda
