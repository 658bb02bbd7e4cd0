// Which kernel suits a batch of products, the shape of its blocks, and the memory that it takes.

#include "batched_gemm/copies.hpp"
#include "blocks/pairs.hpp"
#include "runtime/rates.hpp"

namespace kiln::cuda::batched_gemm {
namespace {

using detail::ceil_div;

constexpr int sector_bytes = 32;

int round_up(Index value, Index step) { return static_cast<int>(ceil_div(value, step) * step); }

template <class Problem>
bool has_batch_fastest(const Problem& p) {
  return varies_fastest(p.a) || varies_fastest(p.b) || varies_fastest(p.c);
}

template <class In, class Out>
bool can_interleave(const BatchedGemmProblem<In, Out>& p) {
  const auto suits = [](const auto& x) { return is_batch_fastest(x) || x.stride[0] == 0; };
  return sizeof(In) > 2 && suits(p.a) && suits(p.b) && varies_fastest(p.c) &&
         p.batch() >= slab_matrices && p.batch() < INT_MAX / 2;
}

// Calls `plan(p)` for a problem that has a product to add, and that fits a grid.
template <class Planned>
Plan if_there_is_work(Any<ops::BatchedGemm> problem, const Planned& plan) {
  return problem.visit([&](const auto& p) {
    if (p.c.size() == 0 || detail::adds_nothing(p))
      return Plan::decline("there is nothing to multiply");
    const Index tiles = ceil_div(p.m(), strip_rows) * ceil_div(p.n(), strip_rows);
    if (std::max({p.m(), p.n(), p.k()}) > INT_MAX / 2 || (p.batch() + 64) * tiles > max_blocks)
      return too_large();
    return plan(p);
  });
}

// Small blocks keep the loads of some in flight while others multiply or store.
template <class In, class Out>
LanesBlock lanes_block(const BatchedGemmProblem<In, Out>& p) {
  constexpr int element_bytes = sizeof(p.alpha);
  const Index patches = ceil_div(p.m(), patch_side) * ceil_div(p.n(), patch_side);
  const auto bytes = [&](int matrices) {
    const auto of = [&](const auto& all) {
      return slice(all, 0).size() * entry_pitch(all, matrices);
    };
    return static_cast<int>(of(p.a) + of(p.b) + of(p.c)) * element_bytes;
  };
  int matrices = sector_bytes / element_bytes;
  while (2 * matrices * patches <= most_lanes_threads && bytes(2 * matrices) <= 28 << 10)
    matrices *= 2;
  return {matrices, round_up(std::max<Index>(matrices * patches, 128), 32), bytes(matrices)};
}

// The matrices of a block share the banks evenly.
int staggered(int size, int element_bytes, int matrices) {
  if (matrices == 1) return size;
  return size + 128 / matrices / element_bytes;
}

template <class In, class Out>
FragmentsBlock fragments_block(const BatchedGemmProblem<In, Out>& p, int matrices, int down,
                               int across, int stages) {
  const int stage_pitch = staggered((down + across) * strip_size, sizeof(In), matrices);
  const int sums_pitch = staggered(strip_rows * strip_rows, sizeof(p.alpha), matrices);
  const Index used = std::min<Index>(stages, ceil_div(p.k(), strip_depth));
  const auto bytes = std::max(used * stage_pitch * sizeof(In),
                              sizeof(p.alpha) * (matrices > 1 ? down * across * sums_pitch : 0));
  return {matrices,
          down,
          across,
          stages,
          strip_layout(p.a),
          strip_layout(transposed(p.b)),
          stage_pitch,
          sums_pitch,
          matrices * static_cast<int>(bytes)};
}

// The largest tiles that fit a block, with three stages if there is room for them. The
// smallest fits every device.
template <class In, class Out>
FragmentsBlock best_fragments_block(const BatchedGemmProblem<In, Out>& p, const Device& device) {
  const int matrices = has_batch_fastest(p) ? sector_bytes / sizeof(p.alpha) : 1;
  int down = p.m() > strip_rows ? 2 : 1;
  int across = p.n() > strip_rows && 2 * matrices * down <= most_fragments_warps ? 2 : 1;
  for (;; (across > 1 ? across : down) = 1) {
    for (const int stages : {3, 2}) {
      const FragmentsBlock block = fragments_block(p, matrices, down, across, stages);
      if (block.shared_bytes <= shared_limit(device)) return block;
    }
  }
}

// Without spare warps there is a tile kernel for floats alone. In cycles, by the published rates.
template <class In, class Out>
bool mma_tiles_are_faster(const BatchedGemmProblem<In, Out>& p, const Device& device) {
  const Rates rates = published_rates(device);
  const auto products = [&](Index side, Index step) {
    const Index tiles = p.batch() * ceil_div(p.m(), side) * ceil_div(p.n(), side);
    return static_cast<double>(ceil_div(tiles, device.multiprocessors) * side * side) *
           round_up(p.k(), step);
  };
  // Packing reads four bytes and writes six.
  const Index moved = (bytes_of(p.a) + bytes_of(p.b)) / 4 * 10 + 2 * copies_bytes(p);
  return sizeof(In) == 4 &&
         6 * products(tile_size, tile_size) / rates.halves +
                 static_cast<double>(moved) / device.multiprocessors / rates.dram_bytes <
             products(2 * strip_rows, strip_depth) / rates.doubles;
}

// In microseconds, from each kernel's rate on an H100.
template <class In, class Out>
bool tiles_are_faster(const BatchedGemmProblem<In, Out>& p, const Device& device) {
  if (!has_own_tiles(device)) return mma_tiles_are_faster(p, device);
  constexpr bool doubles = sizeof(In) == 8;
  // With slow fp64, doubles are best in the smallest tiles, and floats have no other kernel. Six
  // products of an eighth of a tile keep up with the fp32 units.
  if (!has_fast_fp64(device)) return !doubles && std::min({p.m(), p.n(), p.k()}) >= tile_size / 2;
  const auto waves = [&](Index side, Index matrices = 1) {
    const Index tiles =
        ceil_div(p.batch(), matrices) * ceil_div(p.m(), side) * ceil_div(p.n(), side);
    return static_cast<double>(ceil_div(tiles, device.multiprocessors));
  };
  const auto depth = [&](Index step) { return static_cast<double>(round_up(p.k(), step)); };
  const auto megabytes = [](Index bytes) { return static_cast<double>(bytes) * 1e-6; };
  const double by_fragments = (has_batch_fastest(p) ? 1.7 : 1) * waves(2 * strip_rows) *
                              (depth(strip_depth) * (doubles ? 0.029 : 0.023) + 0.4);
  const double interleaved = (moves_in_packs(p.a) && moves_in_packs(p.b) ? 1 : 1.35) *
                             waves(strip_rows, slab_matrices) *
                             (depth(slab_depth) * (doubles ? 0.155 : 0.116) + 2);
  const double copying = has_batch_fastest(p) ? 0.67 * megabytes(copies_bytes(p)) + 10 : 0;
  const double packing = megabytes(bytes_of(p.a) + bytes_of(p.b)) + 8;
  const double by_tiles = doubles ? waves(tile_size) * (depth(strip_depth) * 0.074 + 6)
                                  : packing + waves(tile_size) * (depth(tile_size) * 0.035 + 3);
  return (!doubles || p.k() >= 256) &&
         copying + by_tiles < (can_interleave(p) ? interleaved : by_fragments);
}

template <class In, class Out>
Plan plan_packing(const BatchedGemmProblem<In, Out>& p) {
  const Index budget = bytes_of(p.a) + bytes_of(p.b) + spare_scratch_bytes - cache_line;
  PackedTiles<float> a{tiles_in(p.m()), 1, false, p.a.stride[0] == 0};
  PackedTiles<float> b{tiles_in(p.n()), 1, false, p.b.stride[0] == 0};
  const auto bytes = [&](Index matrices) { return a.bytes(matrices) + b.bytes(matrices); };
  if (bytes(1) > budget) return Plan::accept().only_if(false);
  a.deep = b.deep = static_cast<int>(even_group(tiles_in(p.k()), budget / bytes(1)));
  const TileGroup group{even_group(p.batch(), budget / bytes(1)), a.deep};
  return Plan::accept(cache_line + bytes(group.matrices), group);
}

}  // namespace

Plan plan_lanes(Any<ops::BatchedGemm> problem, const Device& /*device*/) {
  return if_there_is_work(problem, [](const auto& p) {
    if (std::max({p.m(), p.n(), p.k()}) > largest_in_lanes) return Plan::accept().only_if(false);
    return Plan::accept(0, lanes_block(p));
  });
}

Plan plan_fragments(Any<ops::BatchedGemm> problem, const Device& device) {
  return if_there_is_work(problem, [&](const auto& p) {
    if (sizeof(*p.a.data) == 4 && !has_fast_fp64(device))
      return Plan::decline("the kernel for floats needs fast fp64 tensor cores");
    return Plan::accept(0, best_fragments_block(with_c_by_rows(false, p), device));
  });
}

Plan plan_interleaved(Any<ops::BatchedGemm> problem, const Device& /*device*/) {
  return if_there_is_work(problem,
                          [](const auto& p) { return Plan::accept().only_if(can_interleave(p)); });
}

Plan plan_tiles(Any<ops::BatchedGemm> problem, const Device& device) {
  return if_there_is_work(problem, [&](const auto& p) {
    if (sizeof(*p.a.data) == 2 || !tiles_are_faster(p, device))
      return Plan::accept().only_if(false);
    const Plan plan = sizeof(*p.a.data) == 4 ? plan_packing(p) : Plan::accept();
    return plan.taking(copies_bytes(p) + plan.workspace_bytes());
  });
}

// Either side of c may be the one along which pairs form.
Plan plan_paired_tiles(Any<ops::BatchedGemm> problem, const Device& device) {
  const Plan single = plan_tiles(problem, device);
  return single.only_if(single && problem.visit([&](const auto& p) {
    return sizeof(*p.a.data) == sizeof(float) &&
           pairs_suit_rectangles(p.batch(), tiles_in(p.m()), tiles_in(p.n()), device) &&
           pairs_suit_rectangles(p.batch(), tiles_in(p.n()), tiles_in(p.m()), device);
  }));
}

}  // namespace kiln::cuda::batched_gemm
