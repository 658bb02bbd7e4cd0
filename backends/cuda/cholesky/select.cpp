#include "runtime/select.hpp"

#include "cholesky/packing.hpp"
#include "cholesky/scratch.hpp"

namespace kiln::cuda {

using detail::ceil_div;

Choice select_cholesky(const CholeskyShape& shape, const Device& device) {
  if (!runs_generic_kernels(device)) return too_old;
  const Index tiles = ceil_div(shape.n, largest_in_registers);
  if (shape.batch > max_blocks / std::max<Index>(1, tiles * tiles)) return too_large;
  const auto pick = [](std::string_view name, CholeskyVariant variant) {
    return Choice{name, {}, static_cast<int>(variant)};
  };
  if (shape.n <= largest_in_registers)
    return pick("kiln::cuda::cholesky_registers", CholeskyVariant::registers);
  if (shape.n <= tile_size) return pick("kiln::cuda::cholesky_one_tile", CholeskyVariant::one_tile);
  if (device.capability != 90)
    return pick("kiln::cuda::cholesky_blocked", CholeskyVariant::blocked);
  if (shape.accuracy == Accuracy::fast && shape.element_bytes == sizeof(float))
    return pick("kiln::cuda::sm90::cholesky_fast_tiles", CholeskyVariant::fast_tiles);
  return pick("kiln::cuda::sm90::cholesky_tiles", CholeskyVariant::tiles);
}

CholeskyPlan plan_cholesky(const CholeskyShape& shape, const Choice& choice) {
  const auto variant = static_cast<CholeskyVariant>(choice.variant);
  if (variant == CholeskyVariant::registers || shape.batch == 0) return {shape.batch};

  const bool fast = variant == CholeskyVariant::fast_tiles;
  const bool tiled = fast || variant == CholeskyVariant::tiles;
  const TileScratch tiles(shape.n, shape.element_bytes, fast ? 2 : shape.element_bytes);

  const Index line = cache_line / shape.element_bytes;
  const Index pitch = shape.batch_fastest ? ceil_div(shape.n, line) * line : 0;
  const Index triangle = triangle_number(tiles.tiles()) * tile_entries;
  const bool packed = tiled && triangle < pitch * shape.n;
  const Index copy = packed ? triangle : pitch * shape.n;

  const auto bytes = [&](Index matrices) {
    return matrices * copy * shape.element_bytes + (tiled ? tiles.bytes(matrices) : 0);
  };
  const Index each = bytes(1) - bytes(0);
  if (each == 0) return {shape.batch};

  const Index limit = shape.batch * shape.n * shape.n * shape.element_bytes + (Index{64} << 20);
  const Index most = (limit - bytes(0)) / each;
  const Index group = ceil_div(shape.batch, ceil_div(shape.batch, most));
  return {group, bytes(group), copy, packed ? tile_size : pitch, packed};
}

}  // namespace kiln::cuda
