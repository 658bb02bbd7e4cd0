#pragma once

// Many tokens. Persistent blocks walk the tiles of y. Each warp reads its own 16 rows of weights
// and decodes them in registers, while the packed activations come through a ring of stages. A
// `Product` has:
//
//   configs, shared_bytes       its tiles, and what a block may take
//   elect(), publish_barriers() for making the barriers
//   fill<C>(stage, from, full)  for the first warp, or for all if `all_warps_fill`
//   begin(sum), end(sum)
//   multiply<C>(sum, a, stage, first)
//                               adds four products, from this one of the stage's on

#include "blocks/pipeline_state.cuh"
#include "nvfp4_gemm/tiles/jobs.cuh"
#include "ptx/tma.cuh"

namespace kiln::cuda::nvfp4_gemm {

// A warp's sums leave through shared memory, some tokens at a time, so that neighbouring lanes
// store neighbouring entries. The padding keeps its writes free of bank conflicts.
inline constexpr int staged_tokens = 16;
using StagedSums = float[staged_tokens][warp_rows + 4];

template <class Its, int Number, class Element>
struct Config {
  using Product = Its;
  using T = Element;
  static constexpr int warps = 4 * Product::configs[Number].groups;
  static constexpr int threads = warps * warp_size;
  static constexpr int rows = Product::configs[Number].rows();
  static constexpr int tokens = Product::configs[Number].tokens;
  static constexpr int weight_stages = Product::configs[Number].weight_stages;
  // A stage of activations meets this many of a lane's words: half a step, or a quarter.
  static constexpr int stage_words = tokens <= 64 && !Product::all_warps_fill ? 4 : 2;
  static constexpr int step_stages = step_words / stage_words;
  static constexpr int product_bytes = tokens * 32;
  static constexpr int stage_bytes = 2 * stage_words * product_bytes;
  static constexpr int other_bytes =
      warps * (weight_stages * sizeof(WeightStage) + sizeof(StagedSums)) + 1024;
  static constexpr int stages = std::min(8, (Product::shared_bytes - other_bytes) / stage_bytes);
};

template <class C>
struct Shared {
  alignas(128) std::uint8_t stages[C::stages][C::stage_bytes];
  WeightStage weights[C::warps][C::weight_stages];
  StagedSums sums[C::warps];
  ptx::Barrier full[C::stages], empty[C::stages];
};

// A warp that fills the ring of activations multiplies too. It refills a stage a little after it
// has read it, by when the others seldom keep it waiting.
template <class C>
class TokenFeeder {
 public:
  static constexpr int lag = 2;

  __device__ void fill_one(const Work& work, Shared<C>& shared) {
    if (left_ == 0) {
      if (job_ >= work.jobs) return;
      const Job job(work, job_);
      job_ += gridDim.x;
      next_ = (job.token_tile * (work.x.steps) + job.step) * C::step_stages;
      left_ = (job.end_step - job.step) * C::step_stages;
    }
    shared.empty[ring_.stage].wait(ring_.parity ^ 1);
    C::Product::template fill<C>(shared.stages[ring_.stage],
                                 work.x.data + next_ * (C::stage_bytes / sizeof(uint4)),
                                 shared.full[ring_.stage]);
    ring_.advance();
    ++next_;
    --left_;
  }

 private:
  PipelineState<C::stages> ring_;
  int job_ = blockIdx.x;
  unsigned next_ = 0, left_ = 0;
};

// A warp's own ring of weights, which runs ahead across its jobs.
template <class C>
class WeightFeeder {
 public:
  __device__ WeightFeeder(const Weights& w, const Work& work, Shared<C>& shared, int warp)
      : ring_(ptx::shared_address(shared.weights[warp])),
        offset_(warp * warp_rows),
        job_(work, blockIdx.x),
        copier_(w, job_.row_tile * C::rows + offset_) {
#pragma unroll 1
    for (int i = 0; i < C::weight_stages; ++i) fill(w, work);
  }

  __device__ WeightCodes<true> take(const Weights& w, const Work& work) {
    __pipeline_wait_prior(C::weight_stages - 1);
    const WeightCodes<true> codes(ring_ + state_.stage * sizeof(WeightStage), w, 0);
    fill(w, work);
    return codes;
  }

 private:
  __device__ void fill(const Weights& w, const Work& work) {
    if (job_.number < work.jobs) {
      copier_.start(w, job_.step, ring_ + state_.stage * sizeof(WeightStage));
      if (++job_.step == job_.end_step) {
        job_ = job_.next(work);
        // Only now, so that the next kernel's prefetches do not compete with these loads.
        if (job_.number >= work.jobs) ptx::let_next_kernel_start();
        copier_ = {w, static_cast<unsigned>(job_.row_tile * C::rows + offset_)};
      }
    }
    __pipeline_commit();
    state_.advance();
  }

  unsigned ring_;
  int offset_;
  Job job_;
  WeightCopier<true> copier_;
  PipelineState<C::weight_stages> state_;
};

// Lane 16i + r stores row r of every other token, from token i on.
template <int Count>
__device__ __forceinline__ void store_sums(const float (&sum)[Count], StagedSums& staged,
                                           const Epilogue& epilogue, const Work& work,
                                           const Job& job, unsigned first_row, const Weights& w) {
  constexpr int each = staged_tokens / 2;
  const int lane = threadIdx.x % warp_size;
  const unsigned rows = w.rows;
  const unsigned row = WeightCopier<true>::first_row_of(w, first_row) + lane % warp_rows;
  const double factor = epilogue.factor_of(row);
#pragma unroll 1
  for (int chunk = 0; chunk < Count / each; ++chunk) {
    __syncwarp();
#pragma unroll
    for (int first = 0; first < Count; first += each) {
      // If the compiler saw through this, it would index the sums by `chunk`, in local memory.
      if (afresh(chunk) != first / each) continue;
#pragma unroll
      for (int i = 0; i < each; ++i)
        staged[i / 4 * 8 + lane % 4 * 2 + i % 2][lane / 4 + i / 2 % 2 * 8] = sum[first + i];
    }
    __syncwarp();
    const int token = job.token_tile * 2 * Count + chunk * staged_tokens + lane / warp_rows;
    const int count = row >= first_row ? (work.tokens - token + 1) / 2 : 0;
    const auto own = [&](int i) { return staged[2 * i + lane / warp_rows][lane % warp_rows]; };
    store_job<each>(epilogue, work, job, token, 2, count, row, rows, factor, own);
  }
}

template <class C>
__global__ __launch_bounds__(C::threads, 1) void tiles_kernel(Weights w, Epilogue epilogue,
                                                              Work work) {
  using Product = typename C::Product;
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  // The weights are ready: this kernel starts only once the one that packs has waited for them.
  WeightFeeder<C> weights(w, work, shared, warp);
  static_assert(C::stages > TokenFeeder<C>::lag && C::stages <= C::warps);
  if (warp < C::stages && Product::elect()) {
    shared.full[warp].init(Product::all_warps_fill ? C::threads : 1);
    shared.empty[warp].init(Product::all_warps_fill ? C::threads : C::warps);
    Product::publish_barriers();
  }
  __syncthreads();
  ptx::wait_for_kernel_before();

  TokenFeeder<C> tokens;
  const bool fills = Product::all_warps_fill || warp == 0;
  if (fills) {
#pragma unroll 1
    for (int i = 0; i < C::stages - tokens.lag; ++i) tokens.fill_one(work, shared);
  }
  PipelineState<C::stages> ring;
#pragma unroll 1
  for (Job job(work, blockIdx.x); job.number < work.jobs; job = job.next(work)) {
    float sum[C::tokens / 2];
    Product::begin(sum);
    int previous = -1;
    const auto release = [&] {
      // Each thread that reads a stage with its own loads releases it, as racecheck requires.
      const bool arrives = Product::all_warps_fill || threadIdx.x % warp_size == 0;
      if (previous >= 0 && arrives) shared.empty[previous].arrive();
    };
#pragma unroll 1
    for (; job.step < job.end_step; ++job.step) {
      const WeightCodes<true> codes = weights.take(w, work);
#pragma unroll
      for (int word = 0; word < step_words; word += 2) {
        std::uint32_t a[2][2][4];
#pragma unroll
        for (int i = 0; i < 2; ++i) codes.decode<typename C::T>(word + i, a[i]);
        const int within = word % C::stage_words;
        if (within == 0) shared.full[ring.stage].wait(ring.parity);
        Product::template multiply<C>(sum, a, shared.stages[ring.stage], 2 * within);
        if (within == 0) {
          release();
          if (fills) tokens.fill_one(work, shared);
        }
        if (within + 2 == C::stage_words) {
          previous = ring.stage;
          ring.advance();
        }
      }
    }
    Product::end(sum);
    release();
    store_sums(sum, shared.sums[warp], epilogue, work, job,
               job.row_tile * C::rows + warp * warp_rows, w);
  }
}

struct Entry {
  void (*kernel)(Weights, Epilogue, Work);
  std::size_t shared_bytes;
};

template <class Product, class T, std::size_t... Numbers>
Entry entry_among(int config, std::index_sequence<Numbers...>) {
  const Entry entries[] = {
      {tiles_kernel<Config<Product, Numbers, T>>, sizeof(Shared<Config<Product, Numbers, T>>)}...};
  return entries[config];
}

template <class Product, class In>
cudaError_t start_passes(const Activations<In>& x, const Weights& w, const Epilogue& epilogue,
                         Index tokens, const Tiles& plan, void* scratch, const Queue& queue) {
  const TileConfig config = Product::configs[plan.config];
  const Entry entry = entry_among<Product, typename Activations<In>::Number>(
      plan.config, std::make_index_sequence<std::size(Product::configs)>{});
  KILN_TRY(allow_shared(entry.kernel, entry.shared_bytes));
  return for_each_pass<Product>(
      w, epilogue, tokens, plan, scratch, queue, [&](const Work& work, Index blocks) {
        KILN_TRY(pack_tokens<Product>(x, w, work.x, queue.stream));
        return start(entry.kernel,
                     {blocks, config.groups * 4 * warp_size, entry.shared_bytes, true},
                     queue.stream, w, epilogue, work);
      });
}

template <class Product>
cudaError_t launch_tiles(Any<ops::Nvfp4Gemm> problem, const Plan& plan, const Queue& queue) {
  std::shared_ptr<void> scratch;
  KILN_TRY(borrow(plan, queue, scratch));
  return problem.visit([&](const auto& p) {
    return start_passes<Product>(activations_of(p), Weights(p.w), Epilogue(p), p.tokens(),
                                 plan.parameters<Tiles>(), scratch.get(), queue);
  });
}

}  // namespace kiln::cuda::nvfp4_gemm
