// A weight is decoded to a float once for all the tokens of a tile.

#include "nvfp4_gemm/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "nvfp4_gemm/patches.hpp"
#include "nvfp4_gemm/thin.hpp"

namespace kiln::host {
namespace {

// A float that rounds to 16 bits as `value` would: its last bit stands for all that were cut off.
KILN_INLINE float with_sticky_bit(double value) {
  constexpr std::uint64_t cut = (std::uint64_t{1} << 29) - 1;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  bits = (bits | ((bits & cut) + cut)) & ~cut;
  std::memcpy(&value, &bits, sizeof(bits));
  return static_cast<float>(value);
}

// `detail::store_entry` for the `count` rows of weights from `row` on, a vector at a time.
template <class In, class Out>
void store_panel(const Nvfp4GemmProblem<In, Out>& p, const Nvfp4Tile& tile, Index row, Index count,
                 const float* sums) {
  double factors[panel_width<float>] = {};
  for (Index j = 0; j < count; ++j) factors[j] = p.w.scaling.global.apply(p.alpha, 0, row + j);
  const double beta = p.beta;
  for (Index token = tile.token; token < tile.token + tile.tokens;
       ++token, sums += panel_width<float>) {
    double of_token = 1;
    if constexpr (Nvfp4GemmProblem<In, Out>::quantized_x)
      of_token = p.x.scaling.global.apply(1, 0, token);
    float line[panel_width<float>] = {};
    if (beta != 0) widen_line(&p.y(token, row), count, p.y.stride[1], line);
    for (Index j = 0; j < panel_width<float>; ++j) {
      const double value = sums[j] * factors[j] * of_token + (beta == 0 ? -0.0 : beta * line[j]);
      line[j] = std::is_same_v<Out, float> ? static_cast<float>(value) : with_sticky_bit(value);
    }
    for (Index j = 0; j < count; j += lanes<float>)
      store_some(&p.y(token, row + j), load(line + j), count - j, p.y.stride[1]);
  }
}

template <class In, class Out>
void multiply(const Nvfp4GemmProblem<In, Out>& p, const Nvfp4Tile& tile, float* strips) {
  float* const sums = strips + tile.slices * strips_work_bytes<float>(tile.tokens) / sizeof(float);
  const Index height = round_up(tile.tokens, patch_rows);
  std::fill_n(sums, height * round_up(tile.rows, panel_width<float>), 0.0F);
  tile.is_thin ? add_dots(p.x, p.w, tile, strips, sums) : add_patches(p.x, p.w, tile, strips, sums);
  for (Index j = 0; j < tile.rows; j += panel_width<float>)
    store_panel(p, tile, tile.row + j, smaller(panel_width<float>, tile.rows - j),
                sums + j * height);
}

struct Nvfp4Products final : Nvfp4Microkernels {
  void multiply_tile(dispatch::Any<ops::Nvfp4Gemm> problem, const Nvfp4Tile& tile,
                     void* work) const override {
    problem.visit([&](const auto& p) { multiply(p, tile, static_cast<float*>(work)); });
  }
};

constexpr Nvfp4GemmFamily family{&object<Nvfp4Products>};

}  // namespace

KILN_TARGET_END

template <>
const Nvfp4GemmFamily& built_for<Nvfp4GemmFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
