#include "runtime/select.hpp"

#include "cholesky/packing.hpp"
#include "cholesky/scratch.hpp"

namespace kiln::cuda {

using detail::ceil_div;

Choice select_cholesky(const CholeskyShape& shape, const Device& device) {
  if (!runs_generic_kernels(device)) return too_old;
  const Index tiles = ceil_div(shape.n, largest_in_registers);
  if (shape.batch > max_blocks / std::max<Index>(1, tiles * tiles)) return too_large;
  const auto as = [](KernelId kernel, CholeskyVariant variant, bool suits) {
    return Candidate{kernel, suits, static_cast<int>(variant)};
  };
  const bool small = shape.n <= largest_in_registers;
  const bool large = shape.n > tile_size;
  const bool fast = shape.accuracy == Accuracy::fast && shape.element_bytes == sizeof(float);
  const bool hopper = large && device.capability == 90;
  const bool blackwell = large && device.capability == 100;
  return first_in_service(
      device,
      {as(KernelId::cholesky_registers, CholeskyVariant::registers, small),
       as(KernelId::cholesky_one_tile, CholeskyVariant::one_tile, !small && !large),
       as(KernelId::sm90_cholesky_fast_tiles, CholeskyVariant::fast_tiles, hopper && fast),
       as(KernelId::sm90_cholesky_tiles, CholeskyVariant::tiles, hopper),
       as(KernelId::sm100_cholesky_fast_tiles, CholeskyVariant::fast_tiles, blackwell && fast),
       as(KernelId::sm100_cholesky_tiles, CholeskyVariant::tiles, blackwell),
       as(KernelId::cholesky_blocked, CholeskyVariant::blocked, large)});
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
