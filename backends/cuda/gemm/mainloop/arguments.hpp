#pragma once

// What the host prepares for the GEMM kernels.

#include "gemm/mainloop/schedule.hpp"
#include "gemm/mainloop/tensor_map.hpp"

namespace kiln::cuda::gemm {

inline constexpr int line_bytes = 128;
inline constexpr int box_bytes = box_rows * line_bytes;
inline constexpr int barrier_bytes = 1024;  // This keeps the stages aligned for the swizzle.
inline constexpr int most_stages = 32;

// An operand that is read once is streamed, unless it is small enough to stay in L2.
inline constexpr Index smallest_stream = Index{16} << 20;

// Prefetching more than this holds up the first loads.
inline constexpr Index largest_prefetched_whole = Index{1} << 20;

// TMA is slow to fill lines past the edge with zeros, so an operand's last tile has a box of its
// own height. The stage's other lines hold anything, and reach only sums that are not stored.
struct SourceMaps {
  CUtensorMap whole, edge;
};

// An operand, as (rows, k).
struct Source {
  int rows;
  bool mn_major;
  bool read_once;  // L2 need not keep it.
  int to_partner;  // The bit of the rank in which two blocks that share it differ, or 0.
  int ahead;       // Steps to prefetch while the kernel before this one finishes.
  // A small operand is prefetched whole instead.
  unsigned bytes_to_prefetch;
  const char* memory;
};

struct Destination {
  void* data;
  Index stride[2];
  Index split_stride;
  float alpha, beta;
  bool is_float;
  // Tiles that end within this many rows and columns leave by TMA. It writes whole units of 16
  // bytes, even where a line ends inside one.
  int tma_extent[2];
  bool transposed;  // The map's lines are columns.
  bool in_pairs;    // Two neighbouring columns can go in one store.
};

// Shared memory holds the barriers, the stages, and the output's buffers for each group of warps.
struct Pipeline {
  int a_bytes, stage_bytes;
  int stages, buffers;
  // Release a stage before starting on the next, at the price of a gap in the products.
  bool eager;

  KILN_FUNCTION int buffer_offset(int group) const {
    return barrier_bytes + stages * stage_bytes + group * buffers * box_bytes;
  }
};

// All but the maps lie together, because each line of arguments that a kernel reads is a cache
// miss.
struct GemmArguments {
  SourceMaps maps[2];  // A and B.
  CUtensorMap out_map;
  Source sources[2];
  Pipeline pipeline;
  GemmSchedule schedule;
  Destination out;

  KILN_FUNCTION int rows() const { return sources[0].rows; }
  KILN_FUNCTION int columns() const { return sources[1].rows; }
};

// How TMA can reach a 16-bit (rows, k) matrix, or c as if its columns were k.
template <class T>
std::pair<Major, PitchedMatrix> pitched(const Strided<T, 2>& matrix) {
  const auto [rows, k] = matrix.extent;
  const GemmOperand operand = gemm_operand(matrix);
  const Major major = major_of(operand, rows, k);
  if (major == Major::k) return {major, {matrix.data, rows, k, operand.row_bytes}};
  return {major, {matrix.data, k, rows, operand.k_stride * Index{sizeof(T)}}};
}

// All but the fields that the schedule decides, which it reads.
cudaError_t describe_source(Source& source, SourceMaps& maps,
                            const Strided<const std::uint16_t, 2>& rows, int tile_rows,
                            int capability);

cudaError_t describe_operands(GemmArguments& g, const Strided<const std::uint16_t, 2>& operand_a,
                              const Strided<const std::uint16_t, 2>& operand_b, Index output_bytes,
                              const Tiling& tiling, int capability);

// Calls `use(p)` with the problem transposed if need be, so that its a is the tensor cores' A.
template <class Use>
cudaError_t visit_oriented(Any<ops::Gemm> problem, const Tiling& tiling, const Use& use) {
  return problem.visit([&](const auto& p) -> cudaError_t {
    if constexpr (sizeof(*p.a.data) == 2) {
      return use(tiling.swapped ? detail::transposed_form(p) : p);
    } else {
      return cudaErrorNotSupported;
    }
  });
}

// Fills in what both architectures need of an oriented problem, but for the pipeline. The tensor
// maps need a context, which a new host thread gets from an earlier call to the runtime.
template <class In, class Out>
cudaError_t describe(GemmArguments& g, const GemmProblem<In, Out>& p, const Tiling& tiling,
                     int capability) {
  g.out.data = p.c.data;
  g.out.stride[0] = p.c.stride[0];
  g.out.stride[1] = p.c.stride[1];
  g.out.split_stride = p.c.size();
  g.out.alpha = p.alpha;
  g.out.beta = p.beta;
  return describe_operands(g, p.a.template as<const std::uint16_t>(),
                           transposed(p.b).template as<const std::uint16_t>(),
                           p.c.size() * Index{sizeof(Out)}, tiling, capability);
}

// Whether and how TMA can write c, in boxes of 64 by 64.
template <class Out>
cudaError_t describe_stores(Destination& out, CUtensorMap& map, const Strided<Out, 2>& c,
                            int tile_columns, int capability) {
  out.is_float = std::is_same_v<Out, float>;
  out.in_pairs = c.stride[1] == 1 && c.stride[0] % 2 == 0 && c.extent[1] % 2 == 0 &&
                 reinterpret_cast<std::uintptr_t>(c.data) % (2 * sizeof(Out)) == 0;
  if (out.is_float || tile_columns < box_rows) return cudaSuccess;
  const auto [major, matrix] = pitched(c);
  out.transposed = major == Major::none ? !detail::lies_by_rows(c) : major == Major::mn;
  if (major == Major::none) return cudaSuccess;
  out.tma_extent[0] = out.tma_extent[1] = INT_MAX;
  if (matrix.length % 8 != 0)
    out.tma_extent[out.transposed ? 0 : 1] = static_cast<int>(matrix.length);
  return make_tensor_map(map, matrix, static_cast<int>(std::min<Index>(box_rows, matrix.lines)),
                         CU_TENSOR_MAP_L2_PROMOTION_NONE, capability);
}

// As many stages as fit beside `other_bytes` of shared memory.
Pipeline deepest_pipeline(const Source& operand_a, const Tiling& tiling, int other_bytes = 0);

}  // namespace kiln::cuda::gemm
