#pragma once

// What the kernels for short products share: a block's place, and the way from its sums to c.

#include "blocks/divisor.hpp"
#include "gemm/sm90/short/configs.hpp"
#include "gemm/tile_sums.cuh"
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
  gemm::TileOutput out;
  int k;
  int split_depth;
  bool stages_floats;  // The sums cannot be rounded to 16 bits where they are.
  Divisor splits;
  int inbox = 0;  // Its offset from the first stage.

  template <class In, class Out>
  ShortProduct(const GemmProblem<In, Out>& p, const Tiling& tiling)
      : out(p),
        k(static_cast<int>(p.a.extent[1])),
        split_depth(static_cast<int>(ceil_div(k, Index{gemm_step} * tiling.splits)) * gemm_step),
        stages_floats(out.is_float || out.beta != 0 || tiling.splits > 1),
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
                                 : gemm::staged_lines_bytes(tiling.rows(), tiling.columns());
    return {tiling.splits,
            threads,
            static_cast<std::size_t>(std::max<Index>(stages_bytes, sums_bytes)),
            true,
            tiling.splits,
            {static_cast<unsigned>(ceil_div(out.columns, tiling.columns())),
             static_cast<unsigned>(ceil_div(out.rows, tiling.rows()))}};
  }

  __device__ int first_k() const { return blockIdx.x * split_depth; }
  // It is not positive for a split that has nothing left.
  __device__ int depth() const { return min(k - first_k(), split_depth); }
};

template <class In, int Rows, int Columns, int Threads, int WarpsDown>
class ShortTile : public gemm::TileSums<In, Rows, Columns, Threads, WarpsDown> {
  using Base = gemm::TileSums<In, Rows, Columns, Threads, WarpsDown>;
  using Base::fragments;
  using Base::share_of;

 public:
  using typename Base::Sums;

  // Work that can be done while the first loads are on their way. With a split, the block's other
  // threads must arrive at the cluster's barrier too.
  __device__ ShortTile(const ShortProduct& p, std::uint8_t* stages)
      : Base(p.out, stages, blockIdx.z, blockIdx.y, 0), p_(p) {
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
        this->template store_fragment<In, false>(sums + 4 * number, number, threadIdx.x);
      return;
    }
    if (gridDim.x == 1) Base::sync();
    if (p_.stages_floats) {
      gridDim.x == 1 ? keep_fragments(sums) : send_fragments(sums);
      p_.out.is_float ? add_fragments<float>() : add_fragments<In>();
    } else {
      this->store_in_lines(sums);
    }
  }

 private:
  static constexpr int warps = Threads / warp_size;

  __device__ Inbox& inbox() const { return *reinterpret_cast<Inbox*>(this->stages() + p_.inbox); }

  // The blocks of a cluster are dealt the warps' fragments in rotation.
  __device__ int own_fragments() const {
    int count = fragments * warps + gridDim.x - 1 - blockIdx.x;
    return p_.splits.divide(count);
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
      this->template store_fragment<Out>(total, number / warps, number % warps * warp_size + lane);
    }
  }

  const ShortProduct& p_;
};

}  // namespace kiln::cuda::sm90
