#pragma once

// What the kernels for short products share: a block's place, and the way from its sums to c.

#include "blocks/divisor.hpp"
#include "gemm/line_stores.cuh"
#include "gemm/sm90/short/configs.hpp"
#include "ptx/matrix.cuh"
#include "ptx/roles.cuh"
#include "ptx/tma.cuh"

namespace kiln::cuda::sm90 {

// Where a block receives the fragments that it finishes, from each split in order.
struct alignas(16) Inbox {
  ptx::Barrier filled;

  using Fragment = Pack<float, 4>[warp_size];
  __device__ Fragment* slots() { return reinterpret_cast<Fragment*>(this + 1); }
};

// The grid is (splits, tiles across, tiles down).
struct ShortProduct {
  int rows, columns, k;
  int split_depth;
  void* c;
  Index stride[2];
  float alpha, beta;
  bool is_float;
  bool stages_floats;  // The sums cannot be rounded to 16 bits where they are.
  Divisor splits;
  int inbox = 0;  // Its offset from the first stage.

  template <class In, class Out>
  ShortProduct(const GemmProblem<In, Out>& p, const Tiling& tiling)
      : rows(static_cast<int>(p.c.extent[0])),
        columns(static_cast<int>(p.c.extent[1])),
        k(static_cast<int>(p.a.extent[1])),
        split_depth(static_cast<int>(ceil_div(k, Index{gemm_step} * tiling.splits)) * gemm_step),
        c(p.c.data),
        stride{p.c.stride[0], p.c.stride[1]},
        alpha(p.alpha),
        beta(p.beta),
        is_float(std::is_same_v<Out, float>),
        stages_floats(is_float || beta != 0 || tiling.splits > 1),
        splits(tiling.splits) {}

  // Shared memory holds the stages, and then the sums in their place. But the parts of a split
  // arrive while the stages are in use, so they go behind them.
  Grid lay_out(const Tiling& tiling, int threads, int stages_bytes) {
    const int fragment_bytes = sizeof(Inbox::Fragment);
    const Index each =
        ceil_div(4 * tiling.rows() * tiling.columns(), fragment_bytes * tiling.splits);
    inbox = tiling.splits > 1 ? stages_bytes : 0;
    const Index sums_bytes = stages_floats
                                 ? inbox + sizeof(Inbox) + each * tiling.splits * fragment_bytes
                                 : 2 * (tiling.rows() + 8) * (tiling.columns() + 8);
    return {tiling.splits,
            threads,
            static_cast<std::size_t>(std::max<Index>(stages_bytes, sums_bytes)),
            true,
            tiling.splits,
            {static_cast<unsigned>(ceil_div(columns, tiling.columns())),
             static_cast<unsigned>(ceil_div(rows, tiling.rows()))}};
  }

  __device__ int first_k() const { return blockIdx.x * split_depth; }
  // It is not positive for a split that has nothing left.
  __device__ int depth() const { return min(k - first_k(), split_depth); }
};

// The sums of a block's first `Threads` threads. Each warp has `Down` by `Across` fragments of 16
// by 8, laid out as for `ptx::mma`.
template <class In, int Rows, int Columns, int Threads, int WarpsDown>
class ShortTile {
 public:
  static constexpr int down = Rows / WarpsDown / 16;
  static constexpr int across = Columns / (Threads / warp_size / WarpsDown) / 8;

  using Sums = float[4 * down * across];

  static __device__ float (&fragment(Sums& sums, int i, int j))[4] {
    return reinterpret_cast<float(&)[4]>(sums[4 * (i * across + j)]);
  }

  // Where the part of a thread's warp starts.
  static __device__ int warp_row(unsigned thread) {
    return thread / warp_size % WarpsDown * down * 16;
  }
  static __device__ int warp_column(unsigned thread) {
    return thread / warp_size / WarpsDown * across * 8;
  }

  // Work that can be done while the first loads are on their way. With a split, the block's other
  // threads must arrive at the cluster's barrier too.
  __device__ ShortTile(const ShortProduct& p, std::uint8_t* stages)
      : p_(p),
        stages_(stages),
        rows_(p.rows - blockIdx.z * Rows),
        columns_(p.columns - blockIdx.y * Columns),
        offset_(afresh(blockIdx.z * Rows * p.stride[0] + blockIdx.y * Columns * p.stride[1])) {
    if (gridDim.x == 1) return;
    if (threadIdx.x == 0) {
      inbox().filled.init(1);
      inbox().filled.arrive_expecting(own_fragments() * gridDim.x * sizeof(Inbox::Fragment));
      ptx::publish_barriers_to_cluster();
    }
    __syncwarp();
    ptx::arrive_at_cluster();
  }

  __device__ __forceinline__ void store(const Sums& sums) {
    if (fragments <= 2 && !p_.stages_floats) {
#pragma unroll
      for (int number = 0; number < fragments; ++number)
        store_fragment<In, false>(sums + 4 * number, number, threadIdx.x);
      return;
    }
    if (gridDim.x == 1) sync();
    if (p_.stages_floats) {
      gridDim.x == 1 ? keep_fragments(sums) : send_fragments(sums);
      p_.is_float ? add_fragments<float>() : add_fragments<In>();
    } else {
      p_.stride[1] <= p_.stride[0] ? store_in_lines<true>(sums) : store_in_lines<false>(sums);
    }
  }

 private:
  static constexpr int fragments = down * across;
  static constexpr int warps = Threads / warp_size;

  static __device__ void sync() { ptx::sync(1, Threads); }

  __device__ Inbox& inbox() const { return *reinterpret_cast<Inbox*>(stages_ + p_.inbox); }

  // The blocks of a cluster are dealt the warps' fragments in rotation.
  __device__ int own_fragments() const {
    int count = fragments * warps + gridDim.x - 1 - blockIdx.x;
    return p_.splits.divide(count);
  }

  static __device__ __forceinline__ Pack<float, 4> share_of(const Sums& sums, int number) {
    return {{sums[4 * number], sums[4 * number + 1], sums[4 * number + 2], sums[4 * number + 3]}};
  }

  __device__ __forceinline__ void keep_fragments(const Sums& sums) {
#pragma unroll
    for (int number = 0; number < fragments; ++number)
      inbox().slots()[number * warps + threadIdx.x / warp_size][threadIdx.x % warp_size] =
          share_of(sums, number);
  }

  __device__ __forceinline__ void send_fragments(const Sums& sums) {
    ptx::wait_for_cluster();
#pragma unroll
    for (int number = 0; number < fragments; ++number) {
      int owner = number * warps + threadIdx.x / warp_size;
      const int slot = p_.splits.divide(owner);
      inbox().filled.store_in(
          owner, &inbox().slots()[slot * gridDim.x + blockIdx.x][threadIdx.x % warp_size],
          share_of(sums, number).at);
    }
    inbox().filled.wait(0);
  }

  template <class Out>
  __device__ __forceinline__ void add_fragments() const {
    const unsigned lane = threadIdx.x % warp_size;
#pragma unroll 1
    for (unsigned slot = threadIdx.x / warp_size; slot < own_fragments(); slot += warps) {
      float total[4] = {};
#pragma unroll
      for (unsigned split = 0; split < largest_cluster; ++split) {
        const Pack<float, 4> part =
            split < gridDim.x ? inbox().slots()[slot * gridDim.x + split][lane] : Pack<float, 4>{};
#pragma unroll
        for (int e = 0; e < 4; ++e) total[e] += part.at[e];
      }
      const unsigned number = slot * gridDim.x + blockIdx.x;
      store_fragment<Out>(total, number / warps, number % warps * warp_size + lane);
    }
  }

  // c = alpha·sums + beta·c for a thread's part of a fragment, rounded as in the persistent kernel.
  template <class Out, bool MayAdd = true>
  __device__ __forceinline__ void store_fragment(const float* values, int number,
                                                 unsigned thread) const {
    const int row = warp_row(thread) + number / across * 16 + thread % warp_size / 4;
    const int column = warp_column(thread) + number % across * 8 + thread % 4 * 2;
    Out* const first =
        static_cast<Out*>(p_.c) + offset_ + row * p_.stride[0] + column * p_.stride[1];
    __builtin_assume(__isGlobal(first));
    const auto for_each_entry = [&](const auto& visit) {
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        if (row + e / 2 * 8 < rows_ && column + e % 2 < columns_)
          visit(e, first[e / 2 * 8 * p_.stride[0] + e % 2 * p_.stride[1]]);
      }
    };
    float scaled[4];
#pragma unroll
    for (int e = 0; e < 4; ++e) scaled[e] = __fmul_rn(values[e], p_.alpha);
    if (MayAdd && p_.beta != 0)
      for_each_entry([&](int e, Out old) { scaled[e] += p_.beta * convert<float>(old); });
    for_each_entry([&](int e, Out& entry) { entry = convert<Out>(scaled[e]); });
  }

  // Through shared memory, in lines along the output's smaller stride.
  template <bool ByRows>
  __device__ __forceinline__ void store_in_lines(const Sums& sums) {
    constexpr int lines = ByRows ? Rows : Columns;
    constexpr int length = ByRows ? Columns : Rows;
    const auto staged = [&](int line, int element) {
      return reinterpret_cast<std::uint16_t*>(stages_) + line * (length + 8) + element;
    };
#pragma unroll
    for (int number = 0; number < fragments; ++number) {
      const float* const values = sums + 4 * number;
      const int row = warp_row(threadIdx.x) + number / across * 16 + threadIdx.x % 16 / 8 * 8;
      const int column = warp_column(threadIdx.x) + number % across * 8;
      const int line = threadIdx.x % 8;
      ptx::store_core_matrices<!ByRows>(
          ptx::shared_address(ByRows ? staged(row + line, column) : staged(column + line, row)),
          ptx::round_pair<In>(p_.alpha * values[0], p_.alpha * values[1]),
          ptx::round_pair<In>(p_.alpha * values[2], p_.alpha * values[3]));
    }
    sync();
    store_lines<lines, length, Threads>(
        {static_cast<std::uint16_t*>(p_.c) + offset_, p_.stride[ByRows ? 0 : 1],
         p_.stride[ByRows ? 1 : 0], ByRows ? rows_ : columns_, ByRows ? columns_ : rows_},
        threadIdx.x, staged);
  }

  const ShortProduct& p_;
  std::uint8_t* stages_;
  int rows_, columns_;  // Of the output, from this tile's corner on.
  Index offset_;
};

// Calls `use` with whether each operand is MN-major, as types.
template <class Use>
auto with_majors(bool mn_major_a, bool mn_major_b, const Use& use) {
  const auto with = [&](auto a) {
    return mn_major_b ? use(a, std::true_type{}) : use(a, std::false_type{});
  };
  return mn_major_a ? with(std::true_type{}) : with(std::false_type{});
}

}  // namespace kiln::cuda::sm90
