// From a problem and its tiling to the kernel's arguments. The sizes here were measured on an H100.

#include "gemm/kernels.hpp"
#include "gemm/sm90_arguments.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm90 {
namespace {

constexpr int most_shared_bytes = 227 * 1024;

// Of a block. More only makes the first stage wait, or slows DRAM down.
constexpr int streamed_bytes_in_flight = 80 * 1024;
constexpr int cached_bytes_in_flight = 160 * 1024;

// An operand that is read once is streamed, unless it is small enough to stay in L2.
constexpr Index smallest_stream = Index{16} << 20;

// A block prefetches the start of a stream, unless a large output would displace it from L2.
constexpr int bytes_ahead = 96 * 1024;
constexpr Index largest_harmless_output = Index{6} << 20;

// Prefetching more than this holds up the first loads.
constexpr Index largest_prefetched_whole = Index{2} << 20;

// How TMA can reach a 16-bit (rows, k) matrix, or c as if its columns were k.
template <class T>
std::pair<Lines, LinedMatrix> lined(const Strided<T, 2>& matrix) {
  const auto [rows, k] = matrix.extent;
  const GemmOperand operand = gemm_operand(matrix);
  const Lines lines = lines_of(operand, rows, k);
  if (lines == Lines::along_k) return {lines, {matrix.data, rows, k, operand.row_bytes}};
  return {lines, {matrix.data, k, rows, operand.k_stride * Index{sizeof(T)}}};
}

template <class In>
cudaError_t describe(Source& source, const Strided<const In, 2>& rows, int tile_rows) {
  const auto [lines, matrix] = lined(rows);
  source.rows = static_cast<int>(rows.extent[0]);
  source.across = lines == Lines::across_rows;
  const Index span = (matrix.lines - 1) * matrix.pitch_bytes + matrix.length * Index{sizeof(In)};
  source.memory = static_cast<const char*>(matrix.data);
  if (span <= std::min(largest_prefetched_whole, 2 * rows.size() * Index{sizeof(In)}))
    source.bytes_to_prefetch = static_cast<unsigned>(span);
  // Fetching the next line too suits DRAM, but unaligned lines already straddle two.
  const auto promotion = source.read_once || matrix.pitch_bytes % line_bytes == 0
                             ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                             : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  KILN_TRY(make_tensor_map(source.whole, matrix, source.across ? gemm_step : tile_rows, promotion));
  source.edge = source.whole;
  const int last_rows = source.rows % tile_rows;
  if (source.across || last_rows == 0) return cudaSuccess;
  return make_tensor_map(source.edge, matrix, last_rows, promotion);
}

template <class Out>
cudaError_t describe(Destination& out, const Strided<Out, 2>& c, int tile_columns) {
  out.data = c.data;
  out.stride[0] = c.stride[0];
  out.stride[1] = c.stride[1];
  out.split_stride = c.size();
  out.is_float = std::is_same_v<Out, float>;
  out.in_pairs = c.stride[1] == 1 && c.stride[0] % 2 == 0 && c.extent[1] % 2 == 0 &&
                 reinterpret_cast<std::uintptr_t>(c.data) % (2 * sizeof(Out)) == 0;
  if (out.is_float || tile_columns < slab_rows) return cudaSuccess;
  const auto [lines, matrix] = lined(c);
  if (lines == Lines::none) return cudaSuccess;
  out.transposed = lines == Lines::across_rows;
  out.tma_extent[0] = out.tma_extent[1] = INT_MAX;
  if (matrix.length % 8 != 0)
    out.tma_extent[out.transposed ? 0 : 1] = static_cast<int>(matrix.length);
  return make_tensor_map(out.map, matrix,
                         static_cast<int>(std::min<Index>(slab_rows, matrix.lines)),
                         CU_TENSOR_MAP_L2_PROMOTION_NONE);
}

// `streamed_bytes` is the part of a stage that comes from DRAM and is read once.
Pipeline pipeline_for(const GemmConfig& config, const Source& left, int streamed_bytes) {
  const int right_bytes = config.columns * line_bytes;
  const int tall_bytes = config.rows() * line_bytes;
  Pipeline p{};
  p.left_bytes = tall_bytes;
  if (!left.across && left.rows < config.rows()) {
    // The missing rows take no room: wgmma reads the right operand's lines in their place.
    const auto needed = static_cast<int>(ceil_div(left.rows, 8)) * 8 * line_bytes;
    p.left_bytes = std::max(needed, tall_bytes - right_bytes);
  }
  p.stage_bytes = p.left_bytes + right_bytes;
  const int room = most_shared_bytes - barrier_bytes;
  const int buffer_bytes = config.groups * square_bytes;
  p.stages = std::min(most_stages, (room - buffer_bytes) / p.stage_bytes);
  if (streamed_bytes > 0) {
    constexpr int shallow = 4;
    p.stages = std::min(p.stages, std::max(shallow, streamed_bytes_in_flight / streamed_bytes));
    p.eager = p.stages == shallow;
  } else {
    p.stages = std::min(p.stages, std::max(6, cached_bytes_in_flight / p.stage_bytes));
  }
  const auto squares = static_cast<int>(config.slabs * ceil_div(config.columns, slab_rows));
  p.buffers = std::min(squares, (room - p.stages * p.stage_bytes) / buffer_bytes);
  return p;
}

}  // namespace

template <class In, class Out>
cudaError_t multiply_tiles(const GemmProblem<In, Out>& p, const Tiling& tiling,
                           const Queue& queue) {
  // This comes first because it also gives a new host thread the context that the tensor maps need.
  const GemmKernel kernel = gemm_kernel_for<In>(tiling.config);
  KILN_TRY(allow_shared(kernel, most_shared_bytes));

  const GemmConfig& config = gemm_configs[tiling.config];
  const int tile_rows[] = {config.rows(), config.columns};
  Strided<const In, 2> operands[] = {p.a, transposed(p.b)};
  if (tiling.swapped) std::swap(operands[0], operands[1]);
  const Strided<Out, 2> c = tiling.swapped ? transposed(p.c) : p.c;

  GemmArguments g{};
  g.schedule = GemmSchedule(c.extent[0], c.extent[1], p.a.extent[1], tiling);
  g.sources[0].to_partner = tiling.patch_columns() > 1 ? tiling.patch_rows() : 0;
  g.sources[1].to_partner = tiling.patch_rows() > 1 ? 1 : 0;
  int streamed_bytes = 0;
  if (const int side = g.schedule.streamed_side();
      g.schedule.streams_once() && operands[side].size() * Index{sizeof(In)} >= smallest_stream) {
    streamed_bytes = tile_rows[side] * line_bytes;
    g.sources[side].read_once = true;
    if (g.sources[side].to_partner != 0) streamed_bytes /= 2;
    if (c.size() * Index{sizeof(Out)} <= largest_harmless_output)
      g.sources[side].ahead = bytes_ahead / (tile_rows[side] * line_bytes);
  }
  for (const int side : {0, 1})
    KILN_TRY(describe(g.sources[side], operands[side], tile_rows[side]));
  KILN_TRY(describe(g.out, c, config.columns));
  g.out.alpha = p.alpha;
  g.out.beta = p.beta;
  g.pipeline = pipeline_for(config, g.sources[0], streamed_bytes);

  // With no more blocks than the waves need, they all finish together.
  const int cluster = g.schedule.cluster();
  const Index waves =
      ceil_div(g.schedule.jobs(), tiling.clusters_at_once(queue.device.multiprocessors));
  const Grid grid{ceil_div(g.schedule.jobs(), waves) * cluster, config.threads(),
                  static_cast<std::size_t>(g.pipeline.buffer_offset(config.groups)), true, cluster};
  return start(kernel, grid, queue.stream, g);
}

template cudaError_t multiply_tiles(const GemmProblem<half, half>&, const Tiling&, const Queue&);
template cudaError_t multiply_tiles(const GemmProblem<half, float>&, const Tiling&, const Queue&);
template cudaError_t multiply_tiles(const GemmProblem<bfloat16, bfloat16>&, const Tiling&,
                                    const Queue&);
template cudaError_t multiply_tiles(const GemmProblem<bfloat16, float>&, const Tiling&,
                                    const Queue&);

}  // namespace kiln::cuda::sm90
