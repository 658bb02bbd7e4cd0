#pragma once

// Released names that programs may still use. New code needs only `launch`, `choose` and
// `workspace_bytes`, and new kernels are not added here.

#include <kiln/cuda/interface.hpp>
#include <kiln/cuda/shapes.hpp>

namespace kiln::cuda {

/// The bits of `Device::retired`.
enum class KernelId {
  sum,
  scan,
  gemv_8_byte,
  gemv_16_byte,
  cholesky_registers,
  cholesky_one_tile,
  cholesky_blocked,  ///< Now kiln::cuda::sm80::cholesky_tiles, as is `CholeskyVariant::blocked`.
  sm90_cholesky_tiles,
  sm90_cholesky_fast_tiles,
  sm90_gemm,
  sm100_sum,
  sm100_scan,
  sm100_gemv_8_byte,
  sm100_gemv_16_byte,
  sm100_gemv_32_byte,
  sm100_cholesky_tiles,
  sm100_cholesky_fast_tiles,
  sm100_gemm,
  solve_staged,
  solve_tiles,
  logdet,
  sm90_update_tiles,
  sm100_update_tiles,
};

inline constexpr int kernel_count = static_cast<int>(KernelId::sm100_update_tiles) + 1;

constexpr std::uint64_t bit_of(KernelId kernel) {
  return std::uint64_t{1} << static_cast<int>(kernel);
}

// The values of `Choice::variant`. For a sum or a scan it is 1 on Blackwell. For a GEMV it is the
// number of 16-value blocks that a thread loads at once, plus 8 on Blackwell.
enum class CholeskyVariant { registers, one_tile, blocked, tiles, fast_tiles };
enum class SolveVariant { staged, tiles };

struct ScanShape {
  Index n = 0;
  bool total_is_like_y = true;
};

// Each is `choose` for a problem of this shape.
Choice select_cholesky(const CholeskyShape& shape, const Device& device);
Choice select_solve(const SolveShape& shape, const Device& device);
Choice select_logdet(Index batch, const Device& device);
Choice select_update(const Device& device);
Choice select_gemm(const GemmShape& shape, const Device& device);
Choice select_gemv(const GemvShape& shape, const Device& device);
Choice select_scan(const ScanShape& shape, const Device& device);
/// `packed` says that x is contiguous and aligned to 32 bytes.
Choice select_sum(Index n, const Device& device, bool packed = true);

CholeskyPlan plan_cholesky(const CholeskyShape& shape, const Choice& choice);
Index mixed_scratch_bytes(const CholeskyShape& shape, const MixedOrders& mixed,
                          const Choice& choice, const Device& device);

// Launches the row that has this variant, without checking the arguments.
template <class Op>
cudaError_t enqueue_variant(dispatch::Any<Op> problem, int variant, const Queue& queue);

template <class T>
cudaError_t enqueue(const CholeskyProblem<T>& problem, const Choice& choice, const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Cholesky>(problem), choice.variant, queue);
}
template <class T>
cudaError_t enqueue(const CholeskySolveProblem<T>& problem, const Choice& choice,
                    const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Solve>(problem), choice.variant, queue);
}
template <class T>
cudaError_t enqueue(const CholeskyLogdetProblem<T>& problem, const Choice& choice,
                    const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Logdet>(detail::canonical(problem)), choice.variant,
                         queue);
}
template <class T>
cudaError_t enqueue(const UpdateProblem<T>& problem, const Choice& choice, const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Update>(problem), choice.variant, queue);
}
template <class In, class Out>
cudaError_t enqueue(const GemmProblem<In, Out>& problem, const Choice& choice, const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Gemm>(problem), choice.variant, queue);
}
template <class Out>
cudaError_t enqueue(const GemvProblem<Out>& problem, const Choice& choice, const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Gemv>(problem), choice.variant, queue);
}
template <class In, class Out>
cudaError_t enqueue(const WeightGemvProblem<In, Out>& problem, const Choice& choice,
                    const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Gemv>(problem), choice.variant, queue);
}
template <class In, class Out>
cudaError_t enqueue(const SumProblem<In, Out>& problem, const Choice& choice, const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Sum>(detail::canonical(problem)), choice.variant,
                         queue);
}
template <class In, class Out, class Total>
cudaError_t enqueue(const ScanProblem<In, Out, Total>& problem, const Choice& choice,
                    const Queue& queue) {
  return enqueue_variant(dispatch::Any<ops::Scan>(detail::canonical(problem)), choice.variant,
                         queue);
}

template <class In, class Out>
cudaError_t enqueue_gemm(const GemmProblem<In, Out>& problem, int variant, const Queue& queue) {
  return enqueue(problem, {{}, {}, variant}, queue);
}
template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  return enqueue(problem, {}, queue);
}
template <class In, class Out>
cudaError_t enqueue_scan(const ScanProblem<In, Out>& problem, const Queue& queue) {
  return enqueue(problem, {}, queue);
}

namespace sm90 {
using cuda::enqueue_gemm;  // NOLINT(misc-unused-using-decls): applications may spell it so.
}

namespace sm100 {
template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  return enqueue(problem, {{}, {}, 1}, queue);
}
template <class In, class Out>
cudaError_t enqueue_scan(const ScanProblem<In, Out>& problem, const Queue& queue) {
  return enqueue(problem, {{}, {}, 1}, queue);
}
}  // namespace sm100

template <class In, class Out>
struct Summands {
  using Input = detail::Summand<In, Out>;
  using Output = detail::Summand<Out>;
};

}  // namespace kiln::cuda

// clang-format off
#define KILN_FOR_EACH_SUMMAND(apply)                                        \
  apply(float, float) apply(float, double) apply(double, double)            \
  apply(half, half) apply(half, float) apply(half, double)                  \
  apply(bfloat16, bfloat16) apply(bfloat16, float) apply(bfloat16, double)  \
  apply(std::uint32_t, std::uint32_t) apply(std::uint64_t, std::uint64_t)   \
  apply(std::uint32_t, std::uint64_t) apply(std::int32_t, std::uint64_t)
// clang-format on
