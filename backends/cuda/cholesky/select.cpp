#include "runtime/select.hpp"

#include <kiln/cuda/update.hpp>

#include "cholesky/groups.hpp"
#include "cholesky/packing.hpp"
#include "cholesky/scratch.hpp"

namespace kiln::cuda {

using detail::ceil_div;

namespace {

// What scratch memory may take beyond the size of the input.
constexpr Index spare_bytes = Index{64} << 20;

TileScratch scratch_for(const CholeskyShape& shape, CholeskyVariant variant) {
  return {shape.n, shape.element_bytes,
          variant == CholeskyVariant::fast_tiles ? 2 : shape.element_bytes};
}

bool is_tiled(CholeskyVariant variant) {
  return variant == CholeskyVariant::tiles || variant == CholeskyVariant::fast_tiles;
}

}  // namespace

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
  if (shape.irregular && large && !hopper && !blackwell)
    return decline(
        "mixed or skipping batches of order above 128 need compute capability 9.0 or 10.0");
  return first_in_service(
      device,
      {as(KernelId::cholesky_registers, CholeskyVariant::registers, small),
       as(KernelId::cholesky_one_tile, CholeskyVariant::one_tile, !small && !large),
       as(KernelId::sm90_cholesky_fast_tiles, CholeskyVariant::fast_tiles, hopper && fast),
       as(KernelId::sm90_cholesky_tiles, CholeskyVariant::tiles, hopper),
       as(KernelId::sm100_cholesky_fast_tiles, CholeskyVariant::fast_tiles, blackwell && fast),
       as(KernelId::sm100_cholesky_tiles, CholeskyVariant::tiles, blackwell),
       as(KernelId::cholesky_blocked, CholeskyVariant::blocked, large && !shape.irregular)});
}

Choice select_update(const Device& device) {
  const bool blackwell = device.capability == 100;
  if (!blackwell && device.capability != 90)
    return decline("the tile product needs compute capability 9.0 or 10.0");
  const Choice products = first_in_service(
      device, {{blackwell ? KernelId::sm100_cholesky_tiles : KernelId::sm90_cholesky_tiles}});
  if (!products) return products;
  return first_in_service(
      device, {{blackwell ? KernelId::sm100_update_tiles : KernelId::sm90_update_tiles}});
}

CholeskyPlan plan_cholesky(const CholeskyShape& shape, const Choice& choice) {
  const auto variant = static_cast<CholeskyVariant>(choice.variant);
  if (variant == CholeskyVariant::registers || shape.batch == 0) return {shape.batch};

  const bool tiled = is_tiled(variant);
  const TileScratch tiles = scratch_for(shape, variant);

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

  const Index limit = shape.batch * shape.n * shape.n * shape.element_bytes + spare_bytes;
  const Index most = (limit - bytes(0)) / each;
  const Index group = ceil_div(shape.batch, ceil_div(shape.batch, most));
  return {group, bytes(group), copy, packed ? tile_size : pitch, packed};
}

CholeskyGroup plan_group(CholeskyShape shape, const MixedOrders& mixed, Index first,
                         const Choice& choice, const Device& device) {
  const MixedOrders alike = group_at(mixed, first, largest_in_registers);
  shape.n = alike.largest;
  const Choice own = select_cholesky(shape, device);
  const auto variant = static_cast<CholeskyVariant>((own ? own : choice).variant);
  if (!is_tiled(variant)) return {alike, variant, 0};

  shape.n = std::max<Index>(shape.n, 1);
  const TileScratch tiles = scratch_for(shape, variant);
  const Index room = mixed.entries * shape.element_bytes + spare_bytes - tiles.bytes(0);
  const MixedOrders group =
      group_at(mixed, first, largest_in_registers, room / (tiles.bytes(1) - tiles.bytes(0)));
  return {group, variant, tiles.bytes(group.count)};
}

Index mixed_scratch_bytes(const CholeskyShape& shape, const MixedOrders& mixed,
                          const Choice& choice, const Device& device) {
  Index most = 0;
  for (Index first = 0; first < mixed.count;) {
    const CholeskyGroup group = plan_group(shape, mixed, first, choice, device);
    most = std::max(most, group.scratch_bytes);
    first += group.mixed.count;
  }
  return most;
}

}  // namespace kiln::cuda
