// From doubles to residues, and back.

#include "blocks/warp_tile_io.cuh"
#include "cholesky/residues/steps.hpp"
#include "ptx/permute.cuh"

namespace kiln::cuda::residues {
namespace {

constexpr int preparing_threads = 1024;
constexpr int threads = tile_warps * warp_size;

__device__ double diagonal_at(const Problem& p, Index i) {
  return p.a(0, i, i) + detail::shift_at(p, 0);
}

// In every thread of a block of 32 warps.
template <class Combine>
__device__ double over_block(double value, const Combine& combine) {
  __shared__ double of_warp[warp_size];
  const auto over_warp = [&](double own) {
    for (int reach = warp_size / 2; reach > 0; reach /= 2)
      own = combine(own, __shfl_xor_sync(all_lanes, own, reach));
    return own;
  };
  value = over_warp(value);
  __syncthreads();
  if (lane_index() == 0) of_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  return over_warp(of_warp[lane_index()]);
}

// With 15 moduli, rounding L to integers leaves about 0.016 u·√(A(i, i)·A(j, j)) in every entry of
// the residual, however small the entry. A column of those is within 6 u·‖A‖₁ only if A is dense
// enough, both as it is and scaled to a unit diagonal. The first column bounds both norms from
// below.
//
// A few diagonal entries far above the rest may be penalties that pin unknowns. Their rows' other
// entries still matter to a solution, and would be rounded away, so such a matrix gets no moduli.
__device__ int choose_moduli(const Problem& p) {
  constexpr double least_density = 1.0 / 384;
  constexpr double widest_roots = 0x1p12;
  const Index n = p.a.extent[1];
  const double first_root = sqrt(diagonal_at(p, 0));
  double column = 0;
  double scaled_column = 0;
  double roots = 0;
  double largest_root = 0;
  double least_root = INFINITY;
#pragma unroll 4
  for (Index i = threadIdx.x; i < n; i += preparing_threads) {
    const double root = sqrt(diagonal_at(p, i));
    const double entry = i == 0 ? first_root : fabs(p.a(0, i, 0)) / first_root;
    column += entry;
    scaled_column += entry / root;
    roots += root;
    largest_root = fmax(largest_root, root);
    least_root = fmin(least_root, root);
  }
  const auto plus = [](double a, double b) { return a + b; };
  column = over_block(column, plus);
  scaled_column = over_block(scaled_column, plus);
  roots = over_block(roots, plus);
  largest_root = over_block(largest_root, [](double a, double b) { return fmax(a, b); });
  least_root = over_block(least_root, [](double a, double b) { return fmin(a, b); });
  if (!(largest_root / least_root <= widest_roots)) return 0;
  const bool is_dense = scaled_column >= least_density * static_cast<double>(n) &&
                        column * (first_root / largest_root) >= least_density * roots;
  return is_dense ? fewest_moduli : most_moduli;
}

__global__ __launch_bounds__(preparing_threads) void prepare_kernel(Problem p, Scratch scratch) {
  const int moduli = choose_moduli(p);
  if (threadIdx.x == 0) {
    *scratch.moduli() = moduli;
    *scratch.is_native() = moduli == 0 ? 1 : 0;
  }
  const Index rows = Index{scratch.tiles()} * tile_size;
#pragma unroll 4
  for (Index i = threadIdx.x; i < rows; i += preparing_threads)
    scratch.scales()[i] = i < p.a.extent[1] ? scale_for_row(diagonal_at(p, i), moduli) : 1;
}

// Eight lanes share a row of a tile, and each makes one word of it for every modulus.
constexpr int row_words = tile_size / word_bytes;
constexpr int split_rows = threads / row_words;

template <int Which = 0>
__device__ __forceinline__ void store_residues(const std::int64_t (&x)[word_bytes], int moduli,
                                               char* to, Index pitch) {
  constexpr Splitter residue(Which);
  Pack<std::uint32_t, 4> word;
#pragma unroll
  for (int i = 0; i < word_bytes; i += 4) {
    word.at[i / 4] =
        ptx::pack_bytes(residue(x[i]), residue(x[i + 1]), residue(x[i + 2]), residue(x[i + 3]));
  }
  store_pack(reinterpret_cast<std::uint32_t*>(to), word);
  if constexpr (Which + 1 < most_moduli) {
    if (Which + 1 < fewest_moduli || Which + 1 < moduli)
      store_residues<Which + 1>(x, moduli, to + pitch, pitch);
  }
}

__global__ __launch_bounds__(threads) void split_kernel(Strided<const double, 2> l, Scratch scratch,
                                                        Panel panel) {
  const int moduli = *scratch.moduli();
  if (moduli == 0) return;
  const int part = blockIdx.x % panel.width;
  const int word = threadIdx.x % row_words;
  const int row =
      panel.end() * tile_size + blockIdx.x / panel.width * split_rows + threadIdx.x / row_words;
  const int column = panel.first + part;
  const double scale = scratch.scales()[row];
  double scaled[word_bytes];
#pragma unroll
  for (int i = 0; i < word_bytes; ++i)
    scaled[i] = row < l.extent[0] ? l(row, column * tile_size + i * row_words + word) : 0;
  double* const squares = scratch.squares(row) + part;
  const double earlier = panel.first > 0 ? *squares : 0;

  std::int64_t x[word_bytes];
  double sum = 0;
#pragma unroll
  for (int i = 0; i < word_bytes; ++i) {
    scaled[i] *= scale;
    sum = fma(scaled[i], scaled[i], sum);
    x[i] = __double2ll_rn(scaled[i]);
  }
#pragma unroll
  for (int reach = 1; reach < row_words; reach *= 2) sum += __shfl_xor_sync(all_lanes, sum, reach);
  if (word == 0) *squares = earlier + sum;
  char* const tile = scratch.tile(0, row / tile_size, column);
  store_residues(x, moduli, tile + swizzled(row % tile_size, word),
                 scratch.tile(1, row / tile_size, column) - tile);
}

// Whether a row's residues may have wrapped. That spoils only its own row and column.
__device__ bool has_overflowed(const Scratch& scratch, int row, int parts, int moduli) {
  double sum = 0;
  for (int part = 0; part < parts; ++part) sum += scratch.squares(row)[part];
  return !(sum <= largest_square(moduli));
}

template <int Moduli>
__device__ __forceinline__ void rebuild_piece(const Problem& p, const Scratch& scratch,
                                              const Panel& panel, int parts) {
  constexpr Rebuilder<Moduli> rebuilder;
  const int piece = blockIdx.x % pieces;
  const int half = blockIdx.x / pieces % block_tiles;
  const int number = blockIdx.x / pieces / block_tiles;
  const Panel::Block block = panel.block(number);
  const int first_row = (block.row + half) * tile_size;
  const int first_column = block.column * tile_size + piece * piece_columns + lane_column();
  const auto row_of = [&](int i) { return first_row + row_in_tile(i / 2 % 2); };
  const auto column_of = [&](int i) { return first_column + i / 4 * core_size + i % 2; };
  const auto is_wanted = [&](int i) {
    return row_of(i) < p.a.extent[1] && column_of(i) <= row_of(i);
  };

  Pack<std::uint32_t, share_bytes / 4> shares[Moduli];
#pragma unroll
  for (int which = 0; which < Moduli; ++which) {
    shares[which] = load_pack<share_bytes / 4>(reinterpret_cast<const std::uint32_t*>(
        scratch.product(number, half, which) + piece * piece_bytes + threadIdx.x * share_bytes));
  }
  double entries[share_bytes];
#pragma unroll
  for (int i = 0; i < share_bytes; ++i)
    entries[i] = is_wanted(i) ? p.a(0, row_of(i), column_of(i)) : 0;

  const double shift = detail::shift_at(p, 0);
#pragma unroll
  for (int i = 0; i < share_bytes; ++i) {
    const double row_scale = scratch.scales()[row_of(i)];
    const double column_scale = scratch.scales()[column_of(i)];
    const double entry = entries[i] + (row_of(i) == column_of(i) ? shift : 0);
    std::uint32_t residues[Moduli];
#pragma unroll
    for (int which = 0; which < Moduli; ++which)
      residues[which] = shares[which].at[i / 4] >> i % 4 * 8 & 0xFF;
    entries[i] = rebuilder.subtract(entry * row_scale * column_scale, residues) *
                 reciprocal_of_scale(row_scale) * reciprocal_of_scale(column_scale);
  }
#pragma unroll
  for (int i = 0; i < share_bytes; ++i) {
    if (is_wanted(i)) p.l(0, row_of(i), column_of(i)) = entries[i];
  }
  if (block.row != block.column) return;
#pragma unroll 1
  for (int i = 0; i < share_bytes; ++i) {
    if (is_wanted(i) && row_of(i) == column_of(i) &&
        has_overflowed(scratch, row_of(i), parts, Moduli))
      p.l(0, row_of(i), row_of(i)) = -1;
  }
}

// A block to a piece. The panels before this one have `parts` tiles each.
__global__ __launch_bounds__(threads, 2) void rebuild_kernel(const __grid_constant__ Problem p,
                                                             Scratch scratch, Panel panel,
                                                             int parts) {
  const int moduli = *scratch.moduli();
  if (moduli == fewest_moduli) rebuild_piece<fewest_moduli>(p, scratch, panel, parts);
  if (moduli == most_moduli) rebuild_piece<most_moduli>(p, scratch, panel, parts);
}

}  // namespace

cudaError_t prepare(const Problem& p, const Scratch& scratch, cudaStream_t stream) {
  return start(prepare_kernel, {1, preparing_threads}, stream, p, scratch);
}

cudaError_t rebuild(const Problem& p, const Scratch& scratch, const Panel& panel,
                    cudaStream_t stream) {
  return start(rebuild_kernel, {Index{panel.blocks()} * block_tiles * pieces, threads}, stream, p,
               scratch, panel, scratch.panel(0).width);
}

cudaError_t split(const Problem& p, const Scratch& scratch, const Panel& panel,
                  cudaStream_t stream) {
  const Index rows = Index{panel.rows - panel.width} * tile_size;
  return start(split_kernel, {rows / split_rows * panel.width, threads}, stream,
               slice(p.l, 0).as<const double>(), scratch, panel);
}

}  // namespace kiln::cuda::residues
