// Known answers for the GEMV. The scales are 1/2, 1 or 2, so float sums every row exactly.

#include <kiln/base/nvfp4_codes.hpp>

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

constexpr Index batch = 2;
constexpr Index m = 133;
constexpr Index k = 4160;

// A batch of matrices on the device, and their values.
struct Operand {
  Nvfp4Array<const std::uint8_t> array;
  std::vector<float> values;

  Operand(Trials& trials, Index members, Index rows, ScaleLayout layout)
      : values(members * rows * k) {
    const bool tiled = layout == ScaleLayout::tiled;
    const Index scale_bytes = tiled ? tiled_scale_bytes(rows, k) : k / nvfp4_block;
    std::vector<std::uint8_t> codes(values.size() / 2);
    std::vector<std::uint8_t> scales(members * (tiled ? 1 : rows) * scale_bytes);
    for (Index i = 0; i < static_cast<Index>(codes.size()); ++i)
      codes[i] = scattered(i * rows, 256);
    for (Index i = 0; i < static_cast<Index>(scales.size()); ++i)
      scales[i] = 0x30 + 8 * scattered(i * rows, 3);
    array = {row_major(codes.data(), members, rows, k / 2),
             row_major(scales.data(), members, tiled ? 1 : rows, scale_bytes),
             {{}, layout}};
    for (Index i = 0; i < static_cast<Index>(values.size()); ++i) {
      const auto scale = array.scale_row(i / k / rows, i / k % rows)[i % k / nvfp4_block];
      values[i] = static_cast<float>(detail::doubled_e2m1(codes[i / 2] >> i % 2 * 4)) / 2 *
                  detail::decode_e4m3(scale);
    }
    array.values.data = trials.upload(codes);
    array.scales.data = trials.upload(scales);
  }
};

void try_layout(Trials& trials, ScaleLayout layout) {
  const Operand a(trials, batch, m, layout);
  const Operand x(trials, 1, batch, layout);
  std::vector<float> sums(batch * m);
  for (Index i = 0; i < batch * m * k; ++i)
    sums[i / k] += a.values[i] * x.values[i / k / m * k + i % k];
  const Answer answer = trials.expect(std::move(sums));
  const auto y = row_major(static_cast<float*>(answer.memory), batch, m);

  trials.run(GemvProblem<float>{a.array.values, a.array.scales, slice(x.array.values, 0),
                                slice(x.array.scales, 0), y, a.array.scaling, x.array.scaling},
             {answer});
  const auto try_vector_of = [&](auto zero) {
    using In = decltype(zero);
    std::vector<In> unquantized(x.values.size());
    std::transform(x.values.begin(), x.values.end(), unquantized.begin(),
                   detail::convert<In, float>);
    trials.run(
        WeightGemvProblem<In, float>{a.array, row_major(trials.upload(unquantized), batch, k), y},
        {answer});
  };
  try_vector_of(half{});
  try_vector_of(bfloat16{});
  try_vector_of(float{});
  trials.release();
}

}  // namespace

template <>
void known_answers<ops::Gemv>(Trials& trials) {
  for (const auto layout : {ScaleLayout::row_major, ScaleLayout::tiled}) try_layout(trials, layout);
}

}  // namespace kiln::cuda::check
