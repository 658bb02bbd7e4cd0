#pragma once

#include "suite/sample.hpp"
#include "suite/workload.hpp"

namespace kiln::perf {

// Sets of random NVFP4, each a batch of matrices.
inline std::vector<Nvfp4Array<const std::uint8_t>> random_nvfp4(Workload& w, const Machine& machine,
                                                                Index sets, Index batch, Index m,
                                                                Index k, ScaleLayout layout) {
  const bool tiled = layout == ScaleLayout::tiled;
  const Index lines = tiled ? 1 : m;
  const Index width = tiled ? tiled_scale_bytes(m, k) : k / nvfp4_block;
  const auto values = w.random<std::uint8_t>(machine, Fill::bytes, sets, batch * m * k / 2);
  const auto scales = w.random<std::uint8_t>(machine, Fill::scales, sets, batch * lines * width);
  std::vector<Nvfp4Array<const std::uint8_t>> arrays(sets);
  for (Index set = 0; set < sets; ++set) {
    arrays[set] = {row_major(&values(set, 0), batch, m, k / 2),
                   row_major(&scales(set, 0), batch, lines, width),
                   {{}, layout}};
  }
  return arrays;
}

// The numbers of some rows, without the global scale.
inline std::vector<double> download_values(const Machine& machine,
                                           const Nvfp4Array<const std::uint8_t>& q, Index member,
                                           const std::vector<Index>& rows) {
  const auto stored = slice(q.scales, member);
  const std::vector<std::uint8_t> all =
      support::download(machine.target(), stored.data, stored.size());
  std::vector<std::uint8_t> scales;
  for (const Index row : rows) {
    for (Index block = 0; block < q.blocks(); ++block) {
      scales.push_back(all[q.is_tiled() ? support::tiled_position(row, block, q.blocks())
                                        : row * q.blocks() + block]);
    }
  }
  return support::dequantize(download_rows(machine, slice(q.values, member), rows), scales);
}

}  // namespace kiln::perf
