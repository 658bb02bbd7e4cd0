// The sums and dot products of rows. A row of several tiles leaves a sum for each, and the same
// kernel then adds those.

#include "segmented/row_tiles.cuh"

namespace kiln::cuda::segmented {
namespace {

using detail::SumForm;

constexpr int loads = 8;  // In flight for each thread.
template <int Factors>
constexpr int threads = tile_lines* Factors / loads* warp_size;
constexpr unsigned early_tiles = 64;  // Fetched into L2 while the kernel before this one ends.

template <class In>
constexpr int width = sizeof(In) == 8 ? 2 : 4;

template <int Factors>
constexpr int resident = resident_or_on_80(4, 3) / Factors;

// `results` has an element for each row and tile.
template <class In, class Out, int Factors>
__global__ __launch_bounds__(threads<Factors>, resident<Factors>) void row_sums_kernel(
    const __grid_constant__ detail::Summands<Accumulator<Out>, In, Factors> summands,
    const __grid_constant__ RowTiles<width<In>> tiles, Strided<Out, 2> results) {
  using Acc = Accumulator<Out>;
  constexpr int lines = loads / Factors;
  __shared__ Acc line_sums[tile_lines];
  const RowPlace start = tiles.start(blockIdx.x);
  const RowTile x(tiles, summands.factor[0], start);
  const RowTile y(tiles, summands.factor[Factors - 1], start);
  const auto write = [&](int row, Acc sum) {
    if (start.row + row < tiles.rows)
      results(start.row + row, start.column / tiles.tile_size) = detail::finish_sum<Out>(sum);
  };
  if (threadIdx.x < Factors && blockIdx.x < early_tiles)
    threadIdx.x == 0 ? x.prefetch() : y.prefetch();
  ptx::grid_dependency_sync();

  const int first = threadIdx.x / warp_size * lines;
  Pack<In, width<In>> packs[Factors][lines];
#pragma unroll
  for (int at = 0; at < Factors * lines; ++at)
    packs[at / lines][at % lines] = (at < lines ? x : y).load(first + at % lines);
  Acc sums[lines];
#pragma unroll
  for (int line = 0; line < lines; ++line) {
    sums[line] = detail::pairwise_sum<width<In>>([&](int e) {
      return detail::Terms<Acc, In, Factors>::of(packs[0][line].at[e],
                                                 packs[Factors - 1][line].at[e]);
    });
  }

  if (tiles.lines_to_a_row() <= 1) {
#pragma unroll
    for (int line = 0; line < lines; ++line) {
      const Acc sum = LaneTree(sums[line], tiles.lanes_to_a_row()).sum();
      if (x.column(first + line) == 0) write(x.row(first + line), sum);
    }
    return;
  }
  const Acc own = sum_each_row(sums);
  if (lane() < lines) line_sums[first + lane()] = own;
  __syncthreads();
  if (threadIdx.x >= warp_size) return;
  const int lanes = tiles.lines_to_a_row() / 2;
  const Acc sum = LaneTree(line_sums[2 * lane()] + line_sums[2 * lane() + 1], lanes).sum();
  if ((lane() & (lanes - 1)) == 0) write(x.row(2 * lane()), sum);
}

template <class In, class Out, int Factors>
Plan plan_levels(const SumForm<In, Out, Factors>& p) {
  using Acc = Accumulator<Out>;
  return plan_rows<width<In>>(p.cuts, [](const auto& tiles) {
    Index sums = 0;
    for (Index n = tiles.to_a_row; n > 1; n = RowTiles<width<Acc>>(1, n).to_a_row) sums += n;
    return Plan::accept(tiles.rows * sums * sizeof(Acc));
  });
}

template <class Acc, class In, class Out, int Factors>
cudaError_t start_levels(const detail::Summands<Acc, In, Factors>& summands,
                         const Strided<Out, 1>& results, Acc* scratch, cudaStream_t stream) {
  const RowTiles<width<In>> tiles(results.size(), summands.factor[0].extent[1]);
  const Grid grid{tiles.count(), threads<Factors>, 0, true};
  if (tiles.to_a_row == 1) {
    return start(row_sums_kernel<In, Out, Factors>, grid, stream, summands, tiles,
                 Strided<Out, 2>{results.data, {tiles.rows, 1}, {results.stride[0], 0}});
  }
  const Strided<Acc, 2> sums = row_major(scratch, tiles.rows, tiles.to_a_row);
  KILN_TRY(start(row_sums_kernel<In, Acc, Factors>, grid, stream, summands, tiles, sums));
  return start_levels(detail::Summands<Acc, Acc, 1>{{sums}}, results, scratch + sums.size(),
                      stream);
}

template <class Op>
Plan plan(Any<Op> problem) {
  return problem.visit([](const auto& p) { return plan_levels(detail::form_of(p)); });
}

template <class Op>
cudaError_t launch(Any<Op> problem, const Plan& plan, const Queue& queue) {
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  return problem.visit([&](const auto& p) {
    const auto form = detail::form_of(p);
    return start_levels(form.summands, form.results,
                        static_cast<typename decltype(form)::Acc*>(memory.get()), queue.stream);
  });
}

}  // namespace

Plan plan_row_sums(Any<ops::SegmentedSum> problem, const Device& /*device*/) {
  return plan(problem);
}
Plan plan_dot(Any<ops::Dot> problem, const Device& /*device*/) { return plan(problem); }

cudaError_t launch_row_sums(Any<ops::SegmentedSum> problem, const Plan& plan, const Queue& queue) {
  return launch(problem, plan, queue);
}
cudaError_t launch_dot(Any<ops::Dot> problem, const Plan& plan, const Queue& queue) {
  return launch(problem, plan, queue);
}

}  // namespace kiln::cuda::segmented
