// The sizes here were measured on an H100.

#include "gemm/mainloop/arguments.hpp"

#include "runtime/table.hpp"

namespace kiln::cuda::gemm {
namespace {

constexpr Index element_bytes = 2;

// A block prefetches the start of a stream, unless a large output would displace it from L2.
constexpr int bytes_ahead = 96 * 1024;
constexpr Index largest_harmless_output = Index{6} << 20;

}  // namespace

cudaError_t describe_source(Source& source, SourceMaps& maps,
                            const Strided<const std::uint16_t, 2>& rows, int tile_rows,
                            int capability) {
  const auto [major, matrix] = pitched(rows);
  source.rows = static_cast<int>(rows.extent[0]);
  source.mn_major = major == Major::mn;
  const Index span = matrix.span_bytes();
  source.memory = static_cast<const char*>(matrix.data);
  if (span <= std::min(largest_prefetched_whole, 2 * rows.size() * element_bytes))
    source.bytes_to_prefetch = static_cast<unsigned>(span);
  // Fetching the next line too suits DRAM, but unaligned lines already straddle two.
  const auto promotion = source.read_once || matrix.pitch_bytes % line_bytes == 0
                             ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                             : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  KILN_TRY(make_tensor_map(maps.whole, matrix, source.mn_major ? gemm_step : tile_rows, promotion,
                           capability));
  maps.edge = maps.whole;
  const int last_rows = source.rows % tile_rows;
  if (source.mn_major || last_rows == 0) return cudaSuccess;
  return make_tensor_map(maps.edge, matrix, last_rows, promotion, capability);
}

cudaError_t describe_operands(GemmArguments& g, const Strided<const std::uint16_t, 2>& operand_a,
                              const Strided<const std::uint16_t, 2>& operand_b, Index output_bytes,
                              const Tiling& tiling, int capability) {
  g.schedule = GemmSchedule(operand_a.extent[0], operand_b.extent[0], operand_a.extent[1], tiling);
  g.sources[0].to_partner = tiling.patch_columns() > 1 ? tiling.patch_rows() : 0;
  g.sources[1].to_partner = tiling.patch_rows() > 1 && tiling.kind != Tiling::cta_pair ? 1 : 0;
  for (const int side : {0, 1}) {
    Source& source = g.sources[side];
    const auto& operand = side == 0 ? operand_a : operand_b;
    const int tile_rows = side == 0 ? tiling.rows() : tiling.b_rows();
    source.read_once = side == g.schedule.streamed_side() && g.schedule.streams_once() &&
                       operand.size() * element_bytes >= smallest_stream;
    if (source.read_once && output_bytes <= largest_harmless_output)
      source.ahead = bytes_ahead / (tile_rows * line_bytes);
    KILN_TRY(describe_source(source, g.maps[side], operand, tile_rows, capability));
  }
  return cudaSuccess;
}

Pipeline deepest_pipeline(const Source& operand_a, const Tiling& tiling, int other_bytes) {
  const int b_bytes = tiling.b_rows() * line_bytes;
  const int tall_bytes = tiling.rows() * line_bytes;
  Pipeline p{};
  p.a_bytes = tall_bytes;
  if (!operand_a.mn_major && operand_a.rows < tiling.rows()) {
    // The missing rows take no room: the tensor cores read B's lines in their
    // place.
    const auto needed = static_cast<int>(detail::ceil_div(operand_a.rows, 8)) * 8 * line_bytes;
    p.a_bytes = std::max(needed, tall_bytes - b_bytes);
  }
  p.stage_bytes = p.a_bytes + b_bytes;
  p.stages =
      std::min(most_stages, (most_shared_bytes - barrier_bytes - other_bytes) / p.stage_bytes);
  return p;
}

}  // namespace kiln::cuda::gemm
