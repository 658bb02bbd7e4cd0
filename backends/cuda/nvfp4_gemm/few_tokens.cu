// Up to 16 tokens in one launch, on mma.sync. The activations stay in registers: each warp holds
// those of one step of k, and the block's rows of weights stream past, 16 at a time. The warps'
// sums then meet in shared memory. A k of more steps than warps goes in chunks, and more tokens go
// in groups, each with blocks of its own.

#include "nvfp4_gemm/epilogue.cuh"
#include "nvfp4_gemm/weights.cuh"
#include "ptx/dependent_launch.cuh"
#include "ptx/mma.cuh"

namespace kiln::cuda::nvfp4_gemm {
namespace {

constexpr int fragment_tokens = 8;
constexpr int fragment_sums = warp_rows * fragment_tokens;
constexpr int early_tiles = 2;  // Fetched into L2 while the kernel before this one ends.

struct Work {
  FewTokens plan;
  unsigned groups;  // Of tokens.
  Index tokens;
};

// Shared memory holds each warp's stage, and then its sums for every tile.
constexpr std::size_t shared_bytes(int warps, int tiles, int fragments) {
  return warps * (sizeof(WeightStage) + tiles * fragments * fragment_sums * sizeof(float));
}

__device__ Pack<float, 4> plus(Pack<float, 4> sums, const Pack<float, 4> more) {
#pragma unroll
  for (int i = 0; i < 4; ++i) sums.at[i] += more.at[i];
  return sums;
}

// A warp's copies of weights, one tile ahead of its products, chunk after chunk. A deeper ring is
// no faster.
template <bool Aligned>
class Feeder {
 public:
  __device__ Feeder(const Weights& w, const FewTokens& plan, unsigned first_row, int rows, int warp,
                    unsigned stage)
      : first_row_(first_row), rows_(rows), step_(warp), stage_(stage), copier_(w, first_row) {
    copier_.move_to(w, step_);
    fill(w, plan);
  }

  __device__ WeightCodes<Aligned> take(const Weights& w, const FewTokens& plan, int tile) {
    __pipeline_wait_prior(0);
    const WeightCodes<Aligned> codes(stage_, w, first_row_ + tile * warp_rows);
    fill(w, plan);
    return codes;
  }

 private:
  __device__ void fill(const Weights& w, const FewTokens& plan) {
    if (step_ >= plan.chunks * plan.warps) return;
    copier_.start(w, stage_);
    __pipeline_commit();
    row_ += warp_rows;
    if (row_ + warp_rows <= rows_) return copier_.move_down(w, first_row_ + row_);
    if (row_ >= rows_) {
      row_ = 0;
      step_ += plan.warps;
    }
    copier_ = {w, first_row_ + row_};
    copier_.move_to(w, step_);
  }

  unsigned first_row_;
  int rows_, row_ = 0, step_;
  unsigned stage_;
  WeightCopier<Aligned> copier_;
};

template <int Fragments>
constexpr int resident = resident_or_on_80(resident_warps / most_warps, 2 / Fragments);

template <class In, int Fragments, bool Aligned>
__global__ __launch_bounds__(most_warps* warp_size, resident<Fragments>) void few_tokens_kernel(
    Activations<In> x, const __grid_constant__ Weights w, Epilogue epilogue, Work work) {
  using T = typename Activations<In>::Number;
  extern __shared__ __align__(128) std::uint8_t memory[];
  const FewTokens& plan = work.plan;
  // The shuffles tell the compiler that these are the same in all lanes, and not to recompute them.
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  auto* const shared = static_cast<std::uint8_t*>(
      __cvta_shared_to_generic(__shfl_sync(all_lanes, ptx::shared_address(memory), 0)));
  const int lane = threadIdx.x % warp_size;
  const Index first_token = Index{blockIdx.x % work.groups} * few_tokens;
  const unsigned first_row = blockIdx.x / work.groups * plan.tiles * warp_rows;
  const int rows = min(plan.tiles * warp_rows, w.rows - first_row);
  const int tiles = (rows + warp_rows - 1) / warp_rows;
#pragma unroll 1
  for (int i = 0; i < early_tiles; ++i) w.prefetch(first_row + i * warp_rows, warp);

  const unsigned stage = ptx::shared_address(shared) + warp * sizeof(WeightStage);
  // As (tile, fragment, warp, lane). The warps meet only at the end.
  auto* const parts = reinterpret_cast<Pack<float, 4>*>(shared + plan.warps * sizeof(WeightStage));
  ptx::grid_dependency_sync();

  Feeder<Aligned> weights(w, plan, first_row, rows, warp, stage);
#pragma unroll 1
  for (int step = warp; step < plan.chunks * plan.warps; step += plan.warps) {
    Widened<T> b[Fragments * step_words];
    const auto columns = [&](int i) {
      return column_of<Aligned>(step, i % step_words, lane % 4, w.blocks * nvfp4_block);
    };
#if __CUDA_ARCH__ == 1000
    // Loaded together, two fragments would spill.
#pragma unroll
    for (int f = 0; f < Fragments; ++f) {
      x.load(
          reinterpret_cast<Widened<T>(&)[step_words]>(b[f * step_words]),
          [&](int /*i*/) { return first_token + f * fragment_tokens + lane / 4; }, columns);
    }
#else
    x.load(
        b, [&](int i) { return first_token + i / step_words * fragment_tokens + lane / 4; },
        columns);
#endif
    Pack<float, 4>* own = parts + threadIdx.x;
#pragma unroll 1
    for (int tile = 0; tile < tiles; ++tile) {
      const WeightCodes<Aligned> codes = weights.take(w, plan, tile);
      Pack<float, 4> sums[Fragments] = {};
#pragma unroll
      for (int word = 0; word < step_words; ++word) {
        std::uint32_t a[2][4];
        codes.template decode<T>(word, a);
#pragma unroll
        for (int i = 0; i < 2 * Fragments; ++i) {
          const auto& pairs = b[i % Fragments * step_words + word].pair;
          const int p = i / Fragments;
          ptx::mma_in<T>(sums[i % Fragments].at, a[p], {pairs[2 * p], pairs[2 * p + 1]});
        }
      }
#pragma unroll
      for (int f = 0; f < Fragments; ++f, own += blockDim.x)
        *own = step == warp ? sums[f] : plus(*own, sums[f]);
    }
  }
  __syncthreads();

  // A warp adds up a fragment, of which a lane has two tokens in each of two rows.
#pragma unroll 1
  for (int at = warp; at < tiles * Fragments; at += plan.warps) {
    Pack<float, 4> sums{};
#pragma unroll
    for (int from = 0; from < most_warps; ++from) {
      if (from < plan.warps) sums = plus(sums, parts[(at * plan.warps + from) * warp_size + lane]);
    }
    const Index token = first_token + at % Fragments * fragment_tokens + lane % 4 * 2;
    const unsigned tile_row = first_row + at / Fragments * warp_rows;
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      const unsigned row = WeightCopier<Aligned>::first_row_of(w, tile_row) + lane / 4 + 8 * lower;
      if (row < tile_row || row >= w.rows) continue;
      epilogue.store<2>(token, 1, static_cast<int>(detail::smaller(work.tokens - token, 2)), row,
                        epilogue.factor_of(row), [&](int i) {
                          return i == 0 ? sums.at[2 * lower] : sums.at[2 * lower + 1];
                        });
    }
  }
}

template <int Fragments, class In, class Out>
cudaError_t start_fragments(const Nvfp4GemmProblem<In, Out>& p, const FewTokens& plan,
                            cudaStream_t stream) {
  const Index groups = ceil_div(p.tokens(), few_tokens);
  const auto kernel = plan.aligned ? few_tokens_kernel<In, Fragments, true>
                                   : few_tokens_kernel<In, Fragments, false>;
  KILN_TRY(allow_shared(kernel, shared_bytes(most_warps, most_tiles, Fragments)));
  return start(kernel,
               {groups * ceil_div(p.rows(), Index{plan.tiles} * warp_rows), plan.warps * warp_size,
                shared_bytes(plan.warps, plan.tiles, Fragments), true},
               stream, activations_of(p), Weights(p.w), Epilogue(p),
               Work{plan, static_cast<unsigned>(groups), p.tokens()});
}

}  // namespace

cudaError_t launch_few_tokens(Any<ops::Nvfp4Gemm> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) {
    const auto few = plan.parameters<FewTokens>();
    return p.tokens() <= fragment_tokens ? start_fragments<1>(p, few, queue.stream)
                                         : start_fragments<2>(p, few, queue.stream);
  });
}

}  // namespace kiln::cuda::nvfp4_gemm
