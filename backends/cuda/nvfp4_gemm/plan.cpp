#include "nvfp4_gemm/plan.hpp"

#include <kiln/cuda/shapes.hpp>
#include <limits>

#include "blocks/packed_tiles.hpp"
#include "gemm/plan.hpp"
#include "runtime/rates.hpp"

namespace kiln::cuda::nvfp4_gemm {
namespace {

using detail::ceil_div;

struct Shape {
  Index tokens, rows, k;
  bool aligned, rows_apart, quantized_x;
  std::string_view fault;  // Why no kernel takes it.

  Index steps() const { return ceil_div(k, step_depth); }

  // TMA loads the weights for tcgen05.
  bool suits(Tensors tensors) const {
    if (tensors == Tensors::wgmma || tensors == Tensors::mma) return aligned;
    return aligned && rows_apart && (quantized_x || tensors != Tensors::block_scaled);
  }
};

template <class Problem>
Shape shape_of(const Problem& p) {
  const int values = row_alignment(p.w.values);
  const int scales = scale_alignment(p.w);
  // The kernels keep pitches, and a tile of scales' span, in 32 bits.
  const Index widest =
      std::max({p.k() / 8, p.w.values.stride[1] / 8, p.w.is_tiled() ? 0 : p.w.scales.stride[1]});
  std::string_view fault;
  if (p.y.size() == 0 || p.adds_nothing()) {
    fault = "there is nothing to multiply";
  } else if (values < nvfp4_block_bytes || scales < (p.w.is_tiled() ? 4 : 1)) {
    fault =
        "the kernels need weights with contiguous rows, values aligned to 8 bytes, and tiled "
        "scales to 4";
  } else if (widest >= Index{1} << 24 || p.rows() > INT_MAX / 2 ||
             ceil_div(p.rows(), warp_rows) * ceil_div(p.tokens(), few_tokens) > max_blocks) {
    fault = too_large().reason();
  }
  const bool aligned = values >= 16 && scales >= 4 && p.k() % (4 * nvfp4_block) == 0 &&
                       p.k() >= step_depth && p.rows() >= warp_rows;
  return {p.tokens(),           p.rows(), p.k(), aligned, p.w.values.stride[1] >= p.k() / 2,
          Problem::quantized_x, fault};
}

Shape shape_of(Any<ops::Nvfp4Gemm> problem) {
  return problem.visit([](const auto& p) { return shape_of(p); });
}

// From a B200's published rates. The tokens' loads from L2 keep pace with their 16-bit products at
// best, and fall far behind block-scaled ones.
double tcgen05_step_time(Tensors tensors, const TileConfig& config) {
  constexpr double from_dram = 29, from_l2 = 64;  // Bytes in a multiprocessor's cycle.
  constexpr double cycles = 1850;                 // In a microsecond.
  const double weights = config.rows() * step_blocks * (nvfp4_block_bytes + 1);
  const double tokens =
      config.tokens * step_blocks *
      (tensors == Tensors::block_scaled ? nvfp4_block_bytes + 1 : 2 * nvfp4_block);
  return std::max(weights / from_dram, (weights + tokens) / from_l2) / cycles;
}

// In microseconds. Hopper's are measured on an H100. A warp's decoding and its products hardly
// overlap.
double step_time(Tensors tensors, const TileConfig& config, const Device& device) {
  if (tensors == Tensors::wgmma)
    return config.groups * (0.2 + 0.0048 * config.tokens) + (config.groups == 2 ? 0.14 : 0);
  if (tensors != Tensors::mma) return tcgen05_step_time(tensors, config);
  constexpr double decoding = 300;  // Instructions of a warp, and so cycles of a warpgroup.
  const Rates rates = published_rates(device);
  const double products = config.rows() * config.tokens * step_depth;
  // Every warp reads all the activations from shared memory.
  const double multiplying =
      std::max(products / rates.halves, 2 * products / warp_rows / shared_bytes_per_cycle);
  const double reading = config.rows() * step_blocks * (nvfp4_block_bytes + 1) / rates.dram_bytes;
  return std::max(config.groups * decoding + multiplying, reading) / cycles_per_microsecond;
}

double tiles_time(const Shape& shape, const Tiles& tiles, const Device& device) {
  const TileConfig config = tile_config(tiles.tensors, tiles.config);
  const Index tokens = std::min(shape.tokens, tiles.pass_tokens);
  const Index jobs =
      ceil_div(shape.rows, config.rows()) * ceil_div(tokens, config.tokens) * tiles.splits;
  const double step = step_time(tiles.tensors, config, device);
  const double job = static_cast<double>(ceil_div(shape.steps(), tiles.splits)) * step +
                     1.2e-4 * config.rows() * config.tokens;
  const double adding =
      tiles.splits == 1 ? 0 : 2 + 2.8e-6 * static_cast<double>(tiles.splits * tokens * shape.rows);
  return static_cast<double>(ceil_div(shape.tokens, tokens)) *
         (3 + static_cast<double>(ceil_div(jobs, device.multiprocessors)) * job + adding);
}

// Every pass has as many tokens, in whole tiles. Declines if one tile's do not fit.
Plan plan_config(const Shape& shape, Tensors tensors, int config, int splits) {
  const Index tile = tile_config(tensors, config).tokens;
  const Index tile_bytes = tile * shape.steps() * step_depth * 2;
  const Index all = ceil_div(shape.tokens, tile);
  const Index fitting = std::min(2 * gemm_scratch_share / tile_bytes,
                                 max_blocks / 2 / ceil_div(shape.rows, warp_rows));
  if (fitting == 0 || splits > shape.steps()) return Plan::accept().only_if(false);
  const Index tiles = ceil_div(all, ceil_div(all, fitting));
  const Index parts_bytes = splits == 1 ? 0
                                        : splits * std::min(shape.tokens, tiles * tile) *
                                              shape.rows * Index{sizeof(float)};
  return Plan::accept(tiles * tile_bytes + parts_bytes,
                      Tiles{tensors, config, splits, tiles * tile, tiles * tile_bytes})
      .only_if(parts_bytes <= gemm_scratch_share);
}

// Each block of the kernel for few tokens loads all the activations. On an H100, a deep k then
// costs it more than packing them does. Its mma.sync cannot keep up with a B200's memory, so there
// it only saves small layers a launch.
bool suits_few_tokens(const Shape& shape, Tensors tensors) {
  if (tensors == Tensors::tcgen05 || tensors == Tensors::block_scaled)
    return shape.tokens <= few_tokens && shape.rows * shape.k < Index{1} << 24;
  const bool is_deep = tensors == Tensors::wgmma && shape.k >= 8192;
  return shape.tokens <= (is_deep ? few_tokens / 2 : few_tokens);
}

}  // namespace

Plan plan_few_tokens(Any<ops::Nvfp4Gemm> problem, const Device& device) {
  const Shape shape = shape_of(problem);
  if (!shape.fault.empty()) return Plan::decline(shape.fault);
  const Index chunks = ceil_div(shape.steps(), most_warps);
  const Index warps = ceil_div(shape.steps(), chunks);
  // The fewest waves of blocks, as each loads all the activations.
  const Index wave = device.multiprocessors * (resident_warps / warps);
  const Index tiles = ceil_div(ceil_div(shape.rows, warp_rows),
                               std::max<Index>(1, wave / ceil_div(shape.tokens, few_tokens)));
  return Plan::accept(0, FewTokens{shape.aligned, static_cast<int>(warps), static_cast<int>(chunks),
                                   static_cast<int>(even_group(tiles, most_tiles))});
}

Plan plan_tiles(Any<ops::Nvfp4Gemm> problem, Tensors tensors, const Device& device) {
  const Shape shape = shape_of(problem);
  Plan best = Plan::accept().only_if(false);
  if (!shape.fault.empty() || !shape.suits(tensors) || suits_few_tokens(shape, tensors))
    return best;
  double lowest = std::numeric_limits<double>::infinity();
  for (int config = 0; config < tile_configs(tensors); ++config) {
    const Index tiles = ceil_div(shape.rows, tile_config(tensors, config).rows()) *
                        ceil_div(shape.tokens, tile_config(tensors, config).tokens);
    const Index most_splits = std::clamp<Index>(device.multiprocessors / tiles, 1, 16);
    for (int splits = 1; splits <= most_splits; ++splits) {
      const Plan plan = plan_config(shape, tensors, config, splits);
      if (!plan) break;
      const double time = tiles_time(shape, plan.parameters<Tiles>(), device);
      if (time >= lowest) continue;
      lowest = time;
      best = plan;
    }
  }
  return best;
}

Plan plan_tiles_as(Any<ops::Nvfp4Gemm> problem, Tensors tensors, int config, int splits) {
  const Shape shape = shape_of(problem);
  if (!shape.fault.empty()) return Plan::decline(shape.fault);
  return plan_config(shape, tensors, config, splits).only_if(shape.suits(tensors));
}

}  // namespace kiln::cuda::nvfp4_gemm
