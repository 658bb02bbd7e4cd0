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

// Shared memory holds each warp's stage, two sets of the warps' sums, and the tiles' running sums.
// A tile's sums are in the order of the lanes that computed them.
constexpr std::size_t shared_bytes(int warps, int tiles, int fragments) {
  return warps * sizeof(WeightStage) +
         (2 * warps + tiles) * fragments * fragment_sums * sizeof(float);
}

template <int Fragments>
class Reduction {
 public:
  static constexpr int tile_sums = Fragments * fragment_sums;

  __device__ Reduction(void* memory, int warps)
      : memory_(static_cast<float*>(memory)), warps_(warps) {}

  __device__ float* running(int tile) const { return memory_ + (2 * warps_ + tile) * tile_sums; }

  // The sets alternate, so one barrier to a tile is enough.
  __device__ __forceinline__ void add(const Pack<float, 4> (&sums)[Fragments], int warp, int tile) {
    set_ = set_ == 0 ? warps_ : 0;
    float* const own = memory_ + (set_ + warp) * tile_sums + threadIdx.x % warp_size * 4;
#pragma unroll
    for (int f = 0; f < Fragments; ++f) store_pack(own + f * fragment_sums, sums[f]);
    __syncthreads();
#pragma unroll 1
    for (int entry = 2 * threadIdx.x; entry < tile_sums; entry += 2 * warp_size * warps_) {
      Pack<float, 2> sum = load_pack<2>(running(tile) + entry);
      const float* const parts = memory_ + set_ * tile_sums + entry;
#pragma unroll
      for (int from = 0; from < most_warps; ++from) {
        const Pack<float, 2> part =
            from < warps_ ? load_pack<2>(parts + from * tile_sums) : Pack<float, 2>{};
        sum = {{sum.at[0] + part.at[0], sum.at[1] + part.at[1]}};
      }
      store_pack(running(tile) + entry, sum);
    }
  }

 private:
  float* memory_;
  int warps_;
  int set_ = 0;
};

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

template <class In, int Fragments, bool Aligned>
__global__ __launch_bounds__(
    most_warps* warp_size,
    resident_warps / most_warps) void few_tokens_kernel(Activations<In> x,
                                                        const __grid_constant__ Weights w,
                                                        Epilogue epilogue, Work work) {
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
  Reduction<Fragments> reduction(shared + plan.warps * sizeof(WeightStage), plan.warps);
#pragma unroll 1
  for (int at = 4 * threadIdx.x; at < tiles * reduction.tile_sums; at += 4 * blockDim.x)
    store_pack(reduction.running(0) + at, Pack<float, 4>{});
  ptx::grid_dependency_sync();

  Feeder<Aligned> weights(w, plan, first_row, rows, warp, stage);
#pragma unroll 1
  for (int step = warp; step < plan.chunks * plan.warps; step += plan.warps) {
    Widened<T> b[Fragments][step_words];
#pragma unroll
    for (int f = 0; f < Fragments; ++f) {
      x.load(b[f], first_token + f * fragment_tokens + lane / 4,
             [&](int i) { return column_of<Aligned>(step, i, lane % 4, w.blocks * nvfp4_block); });
    }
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
          const auto& pairs = b[i % Fragments][word].pair;
          const int p = i / Fragments;
          ptx::mma_in<T>(sums[i % Fragments].at, a[p], {pairs[2 * p], pairs[2 * p + 1]});
        }
      }
      reduction.add(sums, warp, tile);
    }
  }
  __syncthreads();

  // A thread stores one fragment's tokens of a row.
#pragma unroll 1
  for (int at = threadIdx.x; at < Fragments * rows; at += blockDim.x) {
    const int f = at < rows ? 0 : 1;
    const int row = at - f * rows;
    const Index token = first_token + f * fragment_tokens;
    const int tile = row / warp_rows;
    const int place =
        first_row + row - WeightCopier<Aligned>::first_row_of(w, first_row + tile * warp_rows);
    const float* const sums =
        reduction.running(tile) + f * fragment_sums + place % 8 * 16 + place / 8 * 2;
    epilogue.store<fragment_tokens>(
        token, 1, static_cast<int>(detail::smaller(work.tokens - token, fragment_tokens)),
        first_row + row, epilogue.factor_of(first_row + row),
        [&](int i) { return sums[i / 2 * 4 + i % 2]; });
  }
}

template <int Fragments, class In, class Out>
cudaError_t start_fragments(const Nvfp4GemmProblem<In, Out>& p, const FewTokens& plan,
                            cudaStream_t stream) {
  const Index groups = ceil_div(p.tokens(), few_tokens);
  const auto kernel = plan.aligned ? few_tokens_kernel<In, Fragments, true>
                                   : few_tokens_kernel<In, Fragments, false>;
  KILN_TRY(
      allow_shared(kernel, shared_bytes(most_warps, most_tiles_per_warp * most_warps, Fragments)));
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
