// Known answers for the GEMV.

#include "gemv/known_operand.hpp"

namespace kiln::cuda::check {
namespace {

constexpr Index batch = 2;
constexpr Index m = 133;
constexpr Index k = 4160;

void try_layout(Trials& trials, ScaleLayout layout) {
  const KnownNvfp4 a(trials, batch, m, k, layout);
  const KnownNvfp4 x(trials, 1, batch, k, layout);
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
    trials.run(WeightGemvProblem<In, float>{a.array, x.as<In>(trials), y}, {answer});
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
