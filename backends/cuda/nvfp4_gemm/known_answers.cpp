// Known answers for NVFP4 weights: every kind of activation, on every tile and with a split.

#include <numeric>

#include "gemv/known_operand.hpp"
#include "nvfp4_gemm/plan.hpp"

namespace kiln::cuda::check {
namespace {

using namespace nvfp4_gemm;

constexpr Index n = 133;

template <class Problem>
std::vector<Plan> variations(const Problem& problem, const Plan& own) {
  if (own.workspace_bytes() == 0) return {own};  // Only the tiles pack their tokens.
  const Tensors tensors = own.parameters<Tiles>().tensors;
  std::vector<Plan> plans;
  plans.reserve(tile_configs(tensors));
  for (int config = 0; config < tile_configs(tensors); ++config)
    plans.push_back(plan_tiles_as(problem, tensors, config, 1 + config % 2));
  return plans;
}

void try_shape(Trials& trials, Index tokens, Index k, ScaleLayout layout) {
  const KnownNvfp4 w(trials, 1, n, k, layout);
  const KnownNvfp4 x(trials, 1, tokens, k, layout);
  std::vector<float> sums(tokens * n);
  for (Index i = 0; i < tokens * n; ++i) {
    const float* const token = &x.values[i / n * k];
    sums[i] = std::inner_product(token, token + k, &w.values[i % n * k], 0.0F);
  }
  const Answer answer = trials.expect(std::move(sums));
  const auto y = row_major(static_cast<float*>(answer.memory), tokens, n);
  const auto run = [&](const auto& problem) {
    trials.run(problem, {answer}, [&](const Plan& own) { return variations(problem, own); });
  };
  run(Nvfp4GemmProblem<Nvfp4Activations, float>{x.array, w.array, y});
  run(Nvfp4GemmProblem<half, float>{x.as<half>(trials), w.array, y});
  run(Nvfp4GemmProblem<bfloat16, float>{x.as<bfloat16>(trials), w.array, y});
  trials.release();
}

}  // namespace

template <>
void known_answers<ops::Nvfp4Gemm>(Trials& trials) {
  for (const Index k : {2368, 528}) {
    try_shape(trials, 5, k, ScaleLayout::row_major);
    try_shape(trials, 37, k, k == 528 ? ScaleLayout::row_major : ScaleLayout::tiled);
  }
}

}  // namespace kiln::cuda::check
