#pragma once

// The ring of shared-memory stages, and the threads that fill it.

#include "gemm/mainloop/arguments.hpp"
#include "ptx/dependent_launch.cuh"
#include "ptx/load.cuh"
#include "ptx/roles.cuh"
#include "ptx/tma.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::gemm {

struct StageBarriers {
  ptx::Barrier full, empty;
};
static_assert(most_stages * sizeof(StageBarriers) <= barrier_bytes);

// A place in the ring. Arithmetic in uniform registers is slow, so it is kept as running addresses.
class Ring {
 public:
  // `offset` selects a part of each stage.
  __device__ Ring(std::uint32_t shared, const Pipeline& pipeline, int offset)
      : first_(shared),
        end_(shared + pipeline.stages * sizeof(StageBarriers)),
        start_(shared + barrier_bytes + offset),
        stage_bytes_(pipeline.stage_bytes) {}

  __device__ std::uint32_t address() const { return address_; }
  __device__ std::uint32_t parity() const { return parity_; }
  __device__ StageBarriers& barriers() const {
    return *static_cast<StageBarriers*>(__cvta_shared_to_generic(barriers_));
  }
  __device__ void wait_until_full() const { barriers().full.wait(parity_); }
  __device__ void wait_until_empty() const { barriers().empty.wait(parity_ ^ 1); }
  // Of two blocks that share an operand, one loads it for the even stages and one for the odd.
  __device__ int stage_parity() const { return barriers_ / sizeof(StageBarriers) % 2; }

  __device__ void advance() {
    barriers_ += sizeof(StageBarriers);
    address_ += stage_bytes_;
    if (barriers_ != end_) return;
    barriers_ = first_;
    address_ = start_;
    parity_ ^= 1;
  }

  // Until every stage has been released.
  __device__ void wait_for_a_lap(const Pipeline& pipeline) {
#pragma unroll 1
    for (int stage = 0; stage < pipeline.stages; ++stage, advance()) wait_until_empty();
  }

 private:
  std::uint32_t first_, end_, start_, stage_bytes_;
  std::uint32_t barriers_ = first_, address_ = start_, parity_ = 0;
};

// The boxes of one operand for a tile, step by step.
class Panel {
 public:
  __device__ Panel(const Source& source, const SourceMaps& maps, int first_row, int tile_rows,
                   int first_step)
      : mn_major_(source.mn_major), row_(first_row), k_(first_step * gemm_step) {
    const int remaining = source.rows - first_row;
    const int rows = min(tile_rows, remaining);
    // Tested on `remaining`, because ptxas 13.0 can miscompile `==` on a clamped value.
    map_ = mn_major_ || remaining >= tile_rows ? &maps.whole : &maps.edge;
    boxes_ = mn_major_ ? (rows + box_rows - 1) / box_rows : 1;
    bytes_ = boxes_ * (mn_major_ ? box_bytes : rows * line_bytes);
  }

  __device__ const CUtensorMap& map() const { return *map_; }
  __device__ int bytes() const { return bytes_; }
  __device__ void advance(int steps) { k_ += steps * gemm_step; }

  // Calls `visit(offset in the stage, box)`.
  template <class Visit>
  __device__ void for_each_box(const Visit& visit) const {
    if (!mn_major_) return visit(0, ptx::Box{map_, k_, row_});
#pragma unroll 1
    for (int i = 0; i < boxes_; ++i) visit(i * box_bytes, ptx::Box{map_, row_ + i * box_rows, k_});
  }

 private:
  bool mn_major_;
  int row_, k_;
  const CUtensorMap* map_;
  int boxes_, bytes_;
};

// A block's place in the grid, whose clusters have one, two or four blocks.
struct Place {
  int rank, first_job, clusters;

  __device__ explicit Place(const GemmSchedule& schedule)
      : rank(blockIdx.x & (schedule.cluster() - 1)),
        first_job(blockIdx.x >> schedule.cluster() / 2),
        clusters(gridDim.x >> schedule.cluster() / 2) {}
};

template <bool ReadOnce, bool Shared>
__device__ void load_panel(Panel panel, Ring& ring, int steps, int rank, int partner) {
  const auto blocks = static_cast<std::uint16_t>(1 << rank | 1 << partner);
  const int loader = rank > partner ? 1 : 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, ring.advance(), panel.advance(1)) {
    ring.wait_until_empty();
    ptx::Barrier& full = ring.barriers().full;
    if (!Shared || ring.stage_parity() == loader) {
      panel.for_each_box([&](int offset, const ptx::Box& box) {
        full.load_box<ReadOnce, Shared>(ring.address() + offset, box, blocks);
      });
    }
    full.arrive_expecting(panel.bytes());
  }
}

// Along k, L2 fetches two steps at a time.
inline __device__ void prefetch_panel(Panel panel, int steps, bool mn_major) {
  const int stride = mn_major ? 1 : 2;
#pragma unroll 1
  for (int step = 0; step < steps; step += stride, panel.advance(stride))
    panel.for_each_box([](int, const ptx::Box& box) { ptx::prefetch_box(box); });
}

inline __device__ void prefetch_maps(const GemmArguments& g) {
  for (const SourceMaps& maps : g.maps) {
    ptx::prefetch_map(maps.whole);
    ptx::prefetch_map(maps.edge);
  }
}

// A short product would otherwise wait for DRAM each time it goes round the ring.
inline __device__ void prefetch_small_operands(const GemmArguments& g, unsigned threads) {
  for (const Source& source : g.sources) {
#pragma unroll 1
    for (unsigned offset = (blockIdx.x * threads + threadIdx.x) * line_bytes;
         offset < source.bytes_to_prefetch; offset += gridDim.x * threads * line_bytes) {
      ptx::prefetch_line(source.memory + offset);
    }
  }
}

// Each operand has a warp to itself: one thread for both is slower than a narrow tile's products.
// It works out its first loads before `wait_for_barriers()`, and then one lane goes on.
template <bool InClusters, bool HalvesB = false, class Wait>
__device__ void produce(const GemmArguments& g, int side, int tile_rows, std::uint32_t shared,
                        const Wait& wait_for_barriers) {
  const Source& source = g.sources[side];
  const Place place(g.schedule);
  const int partner = place.rank ^ source.to_partner;
  const bool is_shared = InClusters && source.to_partner != 0;
  Ring ring(shared, g.pipeline, side * g.pipeline.a_bytes);
  const auto panel_of = [&](const GemmTask& task) {
    if (HalvesB && side == 1) {
      const int half = min(2 * task.column + place.rank % 2, (source.rows - 1) / tile_rows);
      return Panel(source, g.maps[side], half * tile_rows, tile_rows, task.first_step);
    }
    return Panel(source, g.maps[side],
                 first_row_to_load(side == 0 ? task.row : task.column, tile_rows, source.rows),
                 tile_rows, task.first_step);
  };
  GemmTask task = g.schedule.task(place.first_job, place.rank);
  Panel panel = panel_of(task);
  if (ptx::elect()) {
    ptx::prefetch_map(panel.map());
    prefetch_panel(panel, min(source.ahead, task.steps), source.mn_major);
  }
  __syncwarp();
  wait_for_barriers();
  if (!ptx::elect()) return;
  ptx::grid_dependency_sync();
  for (int job = place.first_job;;) {
    if (source.read_once) {
      is_shared ? load_panel<true, true>(panel, ring, task.steps, place.rank, partner)
                : load_panel<true, false>(panel, ring, task.steps, place.rank, partner);
    } else {
      is_shared ? load_panel<false, true>(panel, ring, task.steps, place.rank, partner)
                : load_panel<false, false>(panel, ring, task.steps, place.rank, partner);
    }
    job += place.clusters;
    if (job >= g.schedule.jobs()) break;
    task = g.schedule.task(job, place.rank);
    panel = panel_of(task);
  }
  // A block must outlive the arrivals that its neighbours send it.
  if (is_shared) ring.wait_for_a_lap(g.pipeline);
}

}  // namespace kiln::cuda::gemm
