// Any n, in fp64 on the tensor cores whatever the type: one launch for each substitution. A chain
// is one matrix with 16 or 32 of its right-hand sides. A block finishes 128 of a chain's rows, 16
// (a panel) to each warp. A warp subtracts the products with the panels above its own as they are
// solved, and then solves its own.
//
// Tickets go row by row, so a block waits only for blocks that have started.

#include "ptx/tma.cuh"
#include "solve/launchers.hpp"
#include "solve/tiles/pivots.cuh"
#include "solve/tiles/unknowns.cuh"

namespace kiln::cuda {
namespace {

constexpr int warps = 8;
constexpr int tile_rows = warps * panel_rows;

struct Pass {
  bool backward;
  unsigned first_chain, chains, chains_per_matrix;
  int mailbox_panels;  // Of each chain: all but those of the last tile.
  unsigned* ticket;    // It starts at -1. Null if no block waits for another.
  Pair<double>* mailboxes;
};

// Warp w supplies panel w of every tile. It does so only after it has read the whole tile before,
// which every warp supplied after reading the one before that. So two tiles' room is enough.
template <class T, int Sets>
struct Shared {
  typename FactorStream<T>::Ring rings[warps];
  Pair<double> panels[2 * warps][Unknowns<Sets>::pairs];
  ptx::Barrier supplied[2 * warps];
  unsigned ticket;

  __device__ void supply(int panel, Unknowns<Sets>& x) {
    x.store(panels[panel % (2 * warps)]);
    supplied[panel % (2 * warps)].arrive();
  }

  __device__ const Pair<double>* await(int panel) {
    supplied[panel % (2 * warps)].wait(panel / (2 * warps) % 2);
    return panels[panel % (2 * warps)];
  }
};

template <class T, int Sets, int Resident>
__global__ __launch_bounds__(warps* warp_size, Resident) void tiles_kernel(
    const __grid_constant__ CholeskySolveProblem<T> p, const __grid_constant__ Pass pass) {
  using X = Unknowns<Sets>;
  extern __shared__ uint4 memory[];
  auto& shared = *reinterpret_cast<Shared<T, Sets>*>(memory);
  if (threadIdx.x < 2 * warps) shared.supplied[threadIdx.x].init(warp_size);
  if (threadIdx.x == 0)
    shared.ticket = pass.ticket == nullptr ? blockIdx.x : atomicAdd(pass.ticket, 1) + 1;
  __syncthreads();

  const auto tile = static_cast<int>(shared.ticket / pass.chains);
  const unsigned chain = shared.ticket % pass.chains;
  const unsigned matrix = (pass.first_chain + chain) / pass.chains_per_matrix;
  const Index column = Index{(pass.first_chain + chain) % pass.chains_per_matrix} * X::columns;
  Strided<const T, 2> l = p.mixed.matrix(p.l, matrix);
  Strided<T, 2> b = p.mixed.right_sides(p.b, matrix);
  const auto n = static_cast<int>(l.extent[0]);
  if (tile * tile_rows >= n) return;
  if (pass.backward) {
    l = detail::backward_form(l);
    b = detail::upside_down(b);
  }

  // A warp past the last row only supplies panels.
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  const int own = tile * warps + warp;
  const bool has_rows = own * panel_rows < n;
  b = block(b, own * panel_rows, column, panel_rows, X::columns);
  const auto live = static_cast<int>(b.extent[1]);
  Pair<double>* const mailbox = pass.mailboxes + Index{chain} * pass.mailbox_panels * X::pairs;
  FactorStream<T> factor(shared.rings[warp], l, own * panel_rows, has_rows ? own : 0);
  const Pivots<T> pivots(l, own * panel_rows);

  // Products are summed on their own, and doubles in partial sums of a few panels. Floats have
  // digits to spare in fp64.
  constexpr int sum_panels = 4;
  X sum{}, earlier{};
  X coming;  // The next panel that this warp supplies, the last of which is its own.
  const auto ask_for = [&](int panel) {
    if (panel < own) coming.sample(mailbox + panel * X::pairs, live);
    if (panel == own) coming.read(b);
  };
  const auto subtract = [&](int panel) {
    FragmentB<double> halves[2];
    factor.take(panel, halves);
    X solved;
    solved.load(shared.await(panel));
#pragma unroll
    for (int at = 0; at < 2 * Sets; ++at)
      sum.x[at / 2][at % 2] =
          minus_product(sum.x[at / 2][at % 2], solved.x[at / 2], halves[at % 2]);
  };
  const auto end_partial_sum = [&] {
    earlier.add(sum);
    sum = {};
  };
  ask_for(warp);
#pragma unroll 1
  for (int panel = 0; panel < (has_rows ? own : tile * warps); ++panel) {
    if (const int mine = panel + warp; panel % warps == 0 && mine < own) {
      while (!coming.has_arrived()) coming.sample(mailbox + mine * X::pairs, live);
      shared.supply(mine, coming);
      ask_for(mine + warps);
    }
    if (has_rows) {
      if (sizeof(T) == 8 && panel % sum_panels == 0) end_partial_sum();
      subtract(panel);
    } else {
      shared.await(panel);
    }
  }
  if (!has_rows) return;

  if (sizeof(T) == 8) coming.add(earlier);
  coming.add(sum);
#pragma unroll
  for (auto& set : coming.x) pivots.solve(set);
  shared.supply(own, coming);
  if ((tile + 1) * tile_rows < n) coming.publish(mailbox + own * X::pairs, live);
  coming.write(b);
}

constexpr Index head_bytes = 128;  // Of a pass's memory, for its ticket.

struct Chains {
  int sets, resident;
  Index per_matrix;
  Index group;  // Those that run together.
};

template <int Sets, int Resident, class T>
cudaError_t start_chains(const CholeskySolveProblem<T>& p, const Plan& plan, const Queue& queue) {
  const Index n = detail::largest_of(p);
  const Index tiles = ceil_div(n, tile_rows);
  const Index per_matrix = plan.parameters<Chains>().per_matrix;
  const Index group = plan.parameters<Chains>().group;
  const Index chains = detail::batch_of(p) * per_matrix;
  const std::size_t pass_bytes = plan.workspace_bytes() / 2;
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  KILN_TRY(allow_shared(tiles_kernel<T, Sets, Resident>, sizeof(Shared<T, Sets>)));
  const auto threads =
      static_cast<int>(std::min<Index>(warps, ceil_div(n, panel_rows))) * warp_size;
  for (Index first = 0; first < chains; first += group) {
    if (memory) KILN_TRY(cudaMemsetAsync(memory.get(), 0xFF, 2 * pass_bytes, queue.stream));
    for (const bool backward : {false, true}) {
      if (p.sweeps == (backward ? Sweeps::forward : Sweeps::backward)) continue;
      Pass pass{backward,
                static_cast<unsigned>(first),
                static_cast<unsigned>(std::min(group, chains - first)),
                static_cast<unsigned>(per_matrix),
                static_cast<int>(tiles - 1) * warps,
                nullptr,
                nullptr};
      if (memory) {
        char* const own = static_cast<char*>(memory.get()) + (backward ? pass_bytes : 0);
        pass.ticket = reinterpret_cast<unsigned*>(own);
        pass.mailboxes = reinterpret_cast<Pair<double>*>(own + head_bytes);
      }
      KILN_TRY(start(tiles_kernel<T, Sets, Resident>,
                     {pass.chains * tiles, threads, sizeof(Shared<T, Sets>)}, queue.stream, p,
                     pass));
    }
  }
  return cudaSuccess;
}

}  // namespace

// Chains run in groups whose mailboxes, for both passes, fit in 64 MiB.
Plan plan_chains(const SolveShape& shape, const Device& device) {
  const Index tiles = ceil_div(shape.n, tile_rows);
  // Wide chains read the factor half as often, and pay once narrow ones more than fill the device.
  const Index narrow_blocks = shape.batch * ceil_div(shape.columns, panel_rows) * tiles;
  const bool wide = has_large_shared_memory(device) && shape.columns > panel_rows && tiles > 1 &&
                    narrow_blocks > 2 * device.multiprocessors;
  const int sets = wide ? 2 : 1;
  // Two blocks to a multiprocessor leave too few registers, which slows the hand-over of each
  // panel.
  const int resident = !wide && narrow_blocks > device.multiprocessors ? 2 : 1;
  const Index per_matrix = ceil_div(shape.columns, sets * Unknowns<1>::columns);
  const Index chains = shape.batch * per_matrix;
  if (tiles <= 1 || chains == 0) return Plan::accept(0, Chains{sets, resident, per_matrix, chains});
  const Index chain_bytes = (tiles - 1) * warps * sets * Unknowns<1>::pairs * sizeof(Pair<double>);
  const Index most = std::max<Index>(1, ((Index{32} << 20) - head_bytes) / chain_bytes);
  const Index group = ceil_div(chains, ceil_div(chains, most));
  return Plan::accept(2 * (head_bytes + group * chain_bytes),
                      Chains{sets, resident, per_matrix, group});
}

cudaError_t solve_tiles(Any<ops::Solve> problem, const Plan& plan, const Queue& queue) {
  const auto chains = plan.parameters<Chains>();
  return problem.visit([&](const auto& p) {
    if (chains.sets == 2) return start_chains<2, 1>(p, plan, queue);
    return chains.resident == 2 ? start_chains<1, 2>(p, plan, queue)
                                : start_chains<1, 1>(p, plan, queue);
  });
}

}  // namespace kiln::cuda
