// trsm for any n, in fp64 on the tensor cores whatever the type. A chain is one matrix with 16 or
// 32 of its right-hand sides. A block finishes 128 of a chain's rows, 16 (a panel) to each warp. A
// warp subtracts the products with the panels above its own as they are solved, and then solves its
// own.
//
// Tickets go row by row, so a block waits only for blocks that have started.

#include "blocks/pivot_block.cuh"
#include "blocks/sizes.hpp"
#include "ptx/tma.cuh"
#include "triangular/chains/unknowns.cuh"
#include "triangular/kernels.hpp"

namespace kiln::cuda::triangular {
namespace {

constexpr int warps = 8;
constexpr int tile_rows = warps * panel_rows;

// The triangle on the diagonal from row `first` on. The identity stands in for what lies outside
// the matrix.
template <class T>
__device__ Pair<double> diagonal_core(const Strided<const T, 2>& l, int first, bool unit) {
  const int row = first + lane_row();
  Pair<double> triangle;
#pragma unroll
  for (int e = 0; e < 2; ++e) {
    const int column = first + lane_column() + e;
    triangle.at[e] = column + unit <= row && row < l.extent[0] ? l(row, column) : column == row;
  }
  return triangle;
}

// A panel's 16 by 16 triangle.
template <class T>
class Pivots {
 public:
  __device__ Pivots(const Strided<const T, 2>& l, int first, bool unit)
      : upper_(diagonal_core(l, first, unit)), lower_(diagonal_core(l, first + core_size, unit)) {
    const int row = first + core_size + lane_row();
#pragma unroll
    for (int e = 0; e < 2; ++e)
      between_.at[e] = row < l.extent[0] ? l(row, first + lane_column() + e) : 0;
  }

  __device__ void solve(Fragment<double> (&x)[2]) const {
    x[0] = upper_.solve(x[0]);
    x[1] = lower_.solve(minus_product(x[1], x[0], between_));
  }

 private:
  PivotBlock<T> upper_, lower_;
  Pair<double> between_;
};

struct Pass {
  unsigned first_chain, chains, chains_per_matrix;
  Index mailbox_pairs;  // Of each chain.
  unsigned* ticket;     // It starts at -1. Null if no block waits for another.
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

template <class T, int Planned>
constexpr int resident_blocks = resident_or_on_80(Planned, sizeof(T) == 8 ? 1 : Planned);

template <class T, int Sets, int Resident>
__global__ __launch_bounds__(warps* warp_size, resident_blocks<T, Resident>) void chains_kernel(
    const __grid_constant__ LeftForm<T> p, const __grid_constant__ Pass pass) {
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
  const Strided<const T, 2> l = p.lower(matrix);
  Strided<T, 2> b = p.lower_sides(matrix);
  const auto n = static_cast<int>(l.extent[0]);
  if (tile * tile_rows >= n) return;

  // A warp past the last row only supplies panels.
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  const int own = tile * warps + warp;
  const bool has_rows = own * panel_rows < n;
  b = block(b, own * panel_rows, column, panel_rows, X::columns);
  const auto live = static_cast<int>(b.extent[1]);
  Pair<double>* const mailbox = pass.mailboxes + chain * pass.mailbox_pairs;
  const int panel_pairs = live * panel_rows / 2;
  FactorStream<T> factor(shared.rings[warp], l, own * panel_rows, has_rows ? own : 0);
  const Pivots<T> pivots(l, own * panel_rows, p.unit);

  // Products are summed on their own, and doubles in partial sums of a few panels. Floats have
  // digits to spare in fp64.
  constexpr int sum_panels = 4;
  X sum{}, earlier{};
  X coming;  // The next panel that this warp supplies, the last of which is its own.
  const auto ask_for = [&](int panel) {
    if (panel < own) coming.sample(mailbox + panel * panel_pairs, live);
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
      while (!coming.has_arrived()) coming.sample(mailbox + mine * panel_pairs, live);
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

  if (p.alpha != 1) coming.scale(p.alpha);
  if (sizeof(T) == 8) coming.add(earlier);
  coming.add(sum);
#pragma unroll
  for (auto& set : coming.x) pivots.solve(set);
  shared.supply(own, coming);
  if ((tile + 1) * tile_rows < n) coming.publish(mailbox + own * panel_pairs, live);
  coming.write(b);
}

template <int Sets, int Resident, class T>
cudaError_t start_groups(const LeftForm<T>& p, int sweeps, const Plan& plan, void* scratch,
                         const Queue& queue) {
  const Index tiles = ceil_div(p.order(), tile_rows);
  const auto [sets, resident, per_matrix, group, mailbox_bytes] = plan.parameters<Chains>();
  const Index chains = p.batch() * per_matrix;
  KILN_TRY(allow_shared(chains_kernel<T, Sets, Resident>, sizeof(Shared<T, Sets>)));
  const auto threads =
      static_cast<int>(std::min<Index>(warps, ceil_div(p.order(), panel_rows))) * warp_size;
  for (Index first = 0; first < chains; first += group) {
    Pass pass{static_cast<unsigned>(first),
              static_cast<unsigned>(std::min(group, chains - first)),
              static_cast<unsigned>(per_matrix),
              mailbox_bytes / Index{sizeof(Pair<double>)},
              nullptr,
              nullptr};
    if (scratch != nullptr)
      KILN_TRY(cudaMemsetAsync(scratch, 0xFF, sweeps * plan.workspace_bytes(), queue.stream));
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      if (scratch != nullptr) {
        char* const own = static_cast<char*>(scratch) + sweep * plan.workspace_bytes();
        pass.ticket = reinterpret_cast<unsigned*>(own);
        pass.mailboxes = reinterpret_cast<Pair<double>*>(own + cache_line);
      }
      KILN_TRY(start(chains_kernel<T, Sets, Resident>,
                     {pass.chains * tiles, threads, sizeof(Shared<T, Sets>)}, queue.stream,
                     sweep == 0 ? p : back_of(p), pass));
    }
  }
  return cudaSuccess;
}

cudaError_t start_sweeps(Any<LeftForms> form, int sweeps, const Plan& plan, void* scratch,
                         const Queue& queue) {
  const auto chains = plan.parameters<Chains>();
  return form.visit([&](const auto& p) {
    if (chains.sets == 2) return start_groups<2, 1>(p, sweeps, plan, scratch, queue);
    return chains.resident == 2 ? start_groups<1, 2>(p, sweeps, plan, scratch, queue)
                                : start_groups<1, 1>(p, sweeps, plan, scratch, queue);
  });
}

}  // namespace

cudaError_t start_chains(Any<LeftForms> form, const Plan& plan, void* scratch, const Queue& queue) {
  return start_sweeps(form, 1, plan, scratch, queue);
}

cudaError_t start_chains_and_back(Any<LeftForms> form, const Plan& plan, void* scratch,
                                  const Queue& queue) {
  return start_sweeps(form, 2, plan, scratch, queue);
}

}  // namespace kiln::cuda::triangular
