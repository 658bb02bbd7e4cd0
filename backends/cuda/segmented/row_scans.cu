// The scans of rows, in one pass. A tile stays in registers while it waits for its carry.

#include "blocks/slots.cuh"
#include "segmented/row_tiles.cuh"

namespace kiln::cuda::segmented {
namespace {

constexpr int lines = 8;  // To a warp.
constexpr int threads = tile_lines / lines * warp_size;
constexpr int most_levels = 4;

template <class Out>
constexpr int width = 16 / sizeof(Accumulator<Out>);

// Of groups of 32, that it takes to number a row's tiles.
__host__ __device__ int levels_for(Index tiles) {
  int levels = 0;
  while ((tiles - 1) >> lane_levels * levels > 0) ++levels;
  return levels;
}

// A decoupled look-back down the pairwise tree, for one warp. Every tile publishes its sum, and the
// last of each 32 tiles of a row that of its group, and so on. A tile's carry then takes fewer than
// 32 sums from each level, and none of those waits for a carry.
template <class Acc>
__device__ Acc look_back(Flags* flags, unsigned tag, unsigned tile, unsigned rows, int levels,
                         Acc sum) {
  const unsigned place = tile / rows;
  const auto digit = [&](int level) {
    return static_cast<int>(place >> lane_levels * level) % warp_size;
  };
  // A group's slot at its level is that of its last tile.
  const auto read = [&](int level, Acc& value) {
    const unsigned group = (place >> lane_levels * level) - digit(level) + lane();
    const unsigned last = tile + (((group + 1) << lane_levels * level) - 1 - place) * rows;
    value = 0;
    return lane() >= digit(level) ||
           Slot<Acc>::of(flags, level * gridDim.x + last).read(value, tag);
  };
  if (lane() == 0) Slot<Acc>::of(flags, tile).write(sum, tag);
  Acc earlier[most_levels];
  bool arrived[most_levels];
#pragma unroll
  for (int level = 0; level < most_levels; ++level) arrived[level] = read(level, earlier[level]);
  bool ends_group = true;
#pragma unroll
  for (int level = 0; level < most_levels; ++level) {
    while (!__all_sync(all_lanes, arrived[level]))
      arrived[level] = arrived[level] || read(level, earlier[level]);
    ends_group &= digit(level) == warp_size - 1 && level + 1 < levels;
    if (!ends_group) continue;
    sum = LaneTree(lane() == warp_size - 1 ? sum : earlier[level]).sum();
    if (lane() == 0) Slot<Acc>::of(flags, (level + 1) * gridDim.x + tile).write(sum, tag);
  }
  Acc carry = 0;
#pragma unroll
  for (int level = most_levels - 1; level >= 0; --level) {
    if (level < levels)
      carry = __shfl_sync(all_lanes, LaneTree(earlier[level]).before(carry), digit(level));
  }
  return carry;
}

// Tiles go to blocks in the order they start, so a block only waits for blocks that are running.
__device__ std::uint64_t share_ticket(Flags* flags) {
  __shared__ std::uint64_t ticket;
  if (threadIdx.x == 0) {
    ticket = ptx::take_ticket(&flags->counter);
    if (static_cast<unsigned>(ticket) == gridDim.x - 1) end_call(flags, tag_in(ticket));
  }
  __syncthreads();
  return ticket;
}

// For one warp: the sums of a tile's lines become their carries. `look_back(sum)` gives the tile's.
template <class Acc, class LookBack>
__device__ __forceinline__ void scan_lines(Acc* sums, int to_a_row, const LookBack& look_back) {
  const auto tree = [&] { return LaneTree(sums[2 * lane()] + sums[2 * lane() + 1], to_a_row / 2); };
  const Acc carry = look_back(tree().sum());
  const Acc before = tree().before(carry);
  sums[2 * lane() + 1] = before + sums[2 * lane()];
  sums[2 * lane()] = before;
}

template <class Acc, class In, int Width>
__device__ __forceinline__ Acc sum_of(const Pack<In, Width>& pack) {
  return detail::pairwise_sum<Width>([&](int e) { return convert<Acc>(pack.at[e]); });
}

// Stores one line's prefixes. `totals` are those of the tile's rows, or have no data.
template <class In, class Out, int Width>
__device__ __forceinline__ void scan_line(ScanKind kind, const Pack<In, Width>& pack,
                                          Accumulator<Out> before_pack,
                                          const RowTile<Width, Out>& y, int line,
                                          const Strided<Out, 1>& totals) {
  using Acc = Accumulator<Out>;
  Acc values[Width], last = 0;
#pragma unroll
  for (int e = 0; e < Width; ++e) values[e] = convert<Acc>(pack.at[e]);
  const int left = y.left(line);
  Pack<Out, Width> prefixes;
  detail::pairwise_scan<Width>(values, before_pack, [&](int e, Acc before) {
    prefixes.at[e] = convert<Out>(kind == ScanKind::inclusive ? before + values[e] : before);
    if (e < left) last = before + values[e];
  });
  y.store(line, prefixes);
  if (totals.data != nullptr && left > 0 && left <= Width) totals(y.row(line)) = convert<Out>(last);
}

template <class Out>
constexpr int resident = sizeof(Out) == 2   ? 3
                         : sizeof(Out) == 8 ? resident_or_on_80(4, 3)
                                            : 4;

// There are flags only if a row has several tiles. Memory would then idle while a block waits for
// its ticket and its carry, so before each it fetches a tile into L2: one near its own, and the one
// that is `ahead` of it.
template <class In, class Out>
__global__ __launch_bounds__(threads, resident<Out>) void row_scans_kernel(
    const __grid_constant__ detail::ScanForm<In, Out> p,
    const __grid_constant__ RowTiles<width<Out>> tiles, Flags* flags, unsigned ahead) {
  using Acc = Accumulator<Out>;
  __shared__ Acc carries[tile_lines];
  const auto input = [&](unsigned tile) {
    return RowTile(tiles, p.summands.factor[0], tiles.start(tile));
  };
  const auto prefetch = [&](unsigned tile) {
    if (threadIdx.x == warp_size && flags != nullptr && tile < gridDim.x) input(tile).prefetch();
  };
  prefetch(blockIdx.x);
  ptx::grid_dependency_sync();
  const std::uint64_t ticket = flags == nullptr ? blockIdx.x : share_ticket(flags);
  const auto tile = static_cast<unsigned>(ticket);

  const int first = threadIdx.x / warp_size * lines;
  const RowTile x = input(tile);
  Pack<In, width<Out>> packs[lines];
#pragma unroll
  for (int line = 0; line < lines; ++line) packs[line] = x.load(first + line);

  const bool spans_lines = tiles.lines_to_a_row() > 1;
  if (spans_lines) {
    Acc sums[lines];
#pragma unroll
    for (int line = 0; line < lines; ++line) sums[line] = sum_of<Acc>(packs[line]);
    const Acc own = sum_each_row(sums);
    if (lane() < lines) carries[first + lane()] = own;
    __syncthreads();
    prefetch(tile + ahead);
    if (threadIdx.x < warp_size) {
      scan_lines(carries, tiles.lines_to_a_row(), [&](Acc sum) {
        if (flags == nullptr) return Acc{0};
        return look_back(flags, tag_in(ticket), tile, tiles.rows, levels_for(tiles.to_a_row), sum);
      });
    }
    __syncthreads();
  }

  const RowPlace start = tiles.start(afresh(tile));
  const RowTile y(tiles, p.y, start);
  const bool has_totals =
      p.totals.data != nullptr && start.column + tiles.tile_size >= tiles.length;
  const Strided<Out, 1> totals{
      has_totals ? &p.totals(start.row) : nullptr, {}, {p.totals.stride[0]}};
#pragma unroll
  for (int line = 0; line < lines; ++line) {
    const LaneTree tree(sum_of<Acc>(packs[line]), tiles.lanes_to_a_row());
    scan_line(p.kind, packs[line], tree.before(spans_lines ? carries[first + line] : Acc{0}), y,
              first + line, totals);
  }
}

template <class In, class Out>
Plan plan_tiles(const detail::ScanForm<In, Out>& p) {
  if (!p.cuts.offsets && p.cuts.length == 0) return Plan::decline("there is nothing to scan");
  return plan_rows<width<Out>>(p.cuts, [](const auto& tiles) {
    const Index slots = levels_for(tiles.to_a_row) * tiles.count();
    return Plan::accept(slots == 0 ? 0 : slots_bytes<Accumulator<Out>>(slots));
  });
}

template <class In, class Out>
cudaError_t start_tiles(const detail::ScanForm<In, Out>& p, Flags* flags, const Queue& queue) {
  const RowTiles<width<Out>> tiles(p.cuts.count, p.cuts.length);
  return start(row_scans_kernel<In, Out>, {tiles.count(), threads, 0, true}, queue.stream, p, tiles,
               flags, static_cast<unsigned>(queue.device.multiprocessors));
}

}  // namespace

Plan plan_row_scans(Any<ops::SegmentedScan> problem, const Device& /*device*/) {
  return problem.visit([](const auto& p) { return plan_tiles(detail::form_of(p)); });
}

cudaError_t launch_row_scans(Any<ops::SegmentedScan> problem, const Plan& plan,
                             const Queue& queue) {
  std::shared_ptr<void> flags;
  KILN_TRY(borrow(plan, queue, flags, Workspace::Part::flags));
  return problem.visit([&](const auto& p) {
    return start_tiles(detail::form_of(p), static_cast<Flags*>(flags.get()), queue);
  });
}

}  // namespace kiln::cuda::segmented
