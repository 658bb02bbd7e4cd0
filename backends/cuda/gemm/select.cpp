#include "runtime/select.hpp"

#include <kiln/cuda/gemm.hpp>

#include "gemm/sm90_configs.hpp"

namespace kiln::cuda {
namespace {

using detail::ceil_div;

bool suits_tma(const GemmOperand& operand, Index k) {
  return operand.k_stride == 1 && operand.address % 16 == 0 && operand.row_bytes % 16 == 0 &&
         operand.row_bytes >= 2 * k && operand.row_bytes < Index{1} << 40;
}

// Estimated cycles per step of k: the waves of tiles, times the slower of a tile's products and its
// loads from L2.
double cost(const sm90::GemmConfig& config, const GemmShape& shape, const Device& device) {
  constexpr double products_per_cycle = 2048;
  constexpr double bytes_per_cycle = 50;
  const Index tiles = ceil_div(shape.m, config.tile_m) * ceil_div(shape.n, config.tile_n);
  const Index loaded_rows = std::min<Index>(shape.m, config.tile_m) + config.tile_n;
  return static_cast<double>(ceil_div(tiles, device.multiprocessors)) *
         std::max(config.tile_m * config.tile_n / products_per_cycle,
                  static_cast<double>(2 * loaded_rows) / bytes_per_cycle);
}

}  // namespace

Choice select_gemm(const GemmShape& shape, const Device& device) {
  if (shape.input_bytes != 2) return decline("the kernel takes half and bfloat16 only");
  if (device.capability != 90)
    return decline("the kernel is built for compute capability 9.0 only");
  if (shape.m == 0 || shape.n == 0 || shape.k == 0) return decline("there is nothing to multiply");
  if (std::max({shape.m, shape.n, shape.k}) > INT_MAX / 2)
    return decline("an extent is too large for TMA");
  if (!suits_tma(shape.a, shape.k) || !suits_tma(shape.b, shape.k)) {
    return decline("the kernel needs a and b contiguous along k, in rows aligned to 16 bytes");
  }
  const auto& configs = sm90::gemm_configs;
  const auto* best =
      std::min_element(configs.begin(), configs.end(), [&](const auto& a, const auto& b) {
        return cost(a, shape, device) < cost(b, shape, device);
      });
  return {best->name, {}, static_cast<int>(best - configs.begin())};
}

}  // namespace kiln::cuda
