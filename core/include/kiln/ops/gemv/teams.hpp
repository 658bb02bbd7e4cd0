#pragma once

// A lane takes one block of sixteen columns at a time, decodes that part of x once, and multiplies
// it by several rows, whose values it looks up in team scratch. Each block is summed, then scaled.
// With an NVFP4 vector that sum is exact.

#include <kiln/base/nvfp4_codes.hpp>
#include <kiln/base/pack.hpp>
#include <kiln/base/pairwise.hpp>
#include <kiln/dispatch/teams.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::portable {

using detail::Quantized;

// Sixteen elements, and the factor that they share.
struct VectorBlock {
  float value[nvfp4_block];
  float scale;
};

// The codes of one block.
struct CodeBlock {
  using Bytes = detail::Pack<std::uint8_t, nvfp4_block_bytes>;
  Bytes bytes;

  KOKKOS_INLINE_FUNCTION static bool is_aligned(const Quantized& q) {
    const Index* stride = q.values.stride;
    return stride[2] == 1 && Bytes::is_aligned(q.values.data, stride[0] | stride[1]);
  }

  KOKKOS_INLINE_FUNCTION static CodeBlock load(const std::uint8_t* first, Index stride,
                                               bool aligned) {
    return {aligned ? Bytes::load(first) : Bytes::of([&](int i) { return first[i * stride]; })};
  }

  // `table` has the sixteen values of a code.
  KOKKOS_INLINE_FUNCTION float value(const float* table, int i) const {
    return table[bytes[i / 2] >> (i % 2 * 4) & 15];
  }
};

KOKKOS_INLINE_FUNCTION VectorBlock load_block(const Quantized& x, Index member, Index block,
                                              const float* table) {
  const auto codes = CodeBlock::load(&x.values(0, member, block * nvfp4_block_bytes),
                                     x.values.stride[2], CodeBlock::is_aligned(x));
  VectorBlock part;
  KILN_UNROLL
  for (int i = 0; i < nvfp4_block; ++i) part.value[i] = codes.value(table, i);
  part.scale = detail::decode_e4m3(x.scale_row(0, member)[block]);
  return part;
}

template <class In>
KOKKOS_INLINE_FUNCTION VectorBlock load_block(const Strided<const In, 2>& x, Index member,
                                              Index block, const float* /*table*/) {
  using Elements = detail::Pack<In, nvfp4_block>;
  const In* first = &x(member, block * nvfp4_block);
  const Elements elements = x.stride[1] == 1 && Elements::is_aligned(first)
                                ? Elements::load(first)
                                : Elements::of([&](int i) { return first[i * x.stride[1]]; });
  VectorBlock part;
  KILN_UNROLL
  for (int i = 0; i < nvfp4_block; ++i) part.value[i] = detail::convert<float>(elements[i]);
  part.scale = 1;
  return part;
}

// A team is cut into groups of 2^`shift` lanes. The lanes of a group share its rows.
template <class Out, class Vector>
struct GemvRows {
  static constexpr int width = 128;
  static constexpr int group_rows = 8;
  static constexpr int gather = 8;  // The lanes whose sums are added first; no group has fewer.
  static constexpr int resident = 4;
  struct Scratch {
    float table[16];
    float lane[group_rows][width + 1];
    float gathered[group_rows][width / gather + 1];
  };

  Quantized a;
  Vector x;
  Strided<Out, 2> y;
  int shift;

  KOKKOS_INLINE_FUNCTION int team_rows() const { return group_rows * (width >> shift); }

  KOKKOS_INLINE_FUNCTION void add_blocks(Index member, Index first_row, int lane,
                                         const float* table, float (&sum)[group_rows]) const {
    const bool aligned = CodeBlock::is_aligned(a);
    const Index stride = a.values.stride[2];
    const std::uint8_t* const values = &a.values(member, first_row, 0);
    // Eight aligned rows lie evenly in either layout of the scales.
    const auto scales = a.scale_row(member, first_row);
    const Index scale_pitch =
        a.is_tiled() ? detail::tiled_row_offset(1, 0) * scales.stride : a.scales.stride[1];
    const auto last = static_cast<int>(detail::smaller(group_rows, a.rows() - first_row)) - 1;
    for (Index block = lane; block < a.blocks(); block += 1 << shift) {
      KILN_AFRESH(block);
      CodeBlock codes[group_rows];
      std::uint8_t scale[group_rows];
      const auto load_rows = [&](bool whole) {
        const std::uint8_t* code = values + block * nvfp4_block_bytes * stride;
        const std::uint8_t* factor = &scales[block];
        KILN_UNROLL
        for (int i = 0; i < group_rows; ++i) {
          codes[i] = CodeBlock::load(code, stride, whole);
          scale[i] = *factor;
          if (!whole && i >= last) continue;
          code += a.values.stride[1];
          factor += scale_pitch;
        }
      };
      aligned&& last == group_rows - 1 ? load_rows(true) : load_rows(false);
      const VectorBlock part = load_block(x, member, block, table);
      KILN_UNROLL
      for (int i = 0; i < group_rows; ++i) {
        float dot = 0;
        KILN_UNROLL
        for (int j = 0; j < nvfp4_block; ++j) dot += codes[i].value(table, j) * part.value[j];
        sum[i] += part.scale * dot * detail::decode_e4m3(scale[i]);
      }
    }
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& team, Index task, Scratch& scratch) const {
    const Index teams = detail::ceil_div(a.rows(), team_rows());
    const Index member = task / teams;
    const Index first = task % teams * team_rows();
    team::for_each(team, 16, [&](int code) {
      scratch.table[code] = 0.5F * static_cast<float>(detail::doubled_e2m1(code));
    });
    team::for_each(team, width, [&](int lane) {
      float sum[group_rows] = {};
      const Index row = first + (lane >> shift) * group_rows;
      if (row < a.rows() && a.blocks() > 0)
        add_blocks(member, row, lane & ((1 << shift) - 1), scratch.table, sum);
      KILN_UNROLL
      for (int i = 0; i < group_rows; ++i) scratch.lane[i][lane] = sum[i];
    });
    team::for_each(team, group_rows * width / gather, [&](int at) {
      const float* lanes = scratch.lane[at % group_rows];
      scratch.gathered[at % group_rows][at / group_rows] =
          detail::pairwise_sum<gather>([&](int i) { return lanes[i]; }, at / group_rows * gather);
    });
    const int parts = (1 << shift) / gather;
    team::for_each(
        team, static_cast<int>(detail::smaller(team_rows(), a.rows() - first)), [&](int i) {
          float sum = 0;
          for (int j = 0; j < parts; ++j)
            sum += scratch.gathered[i % group_rows][i / group_rows * parts + j];
          y(member, first + i) =
              detail::convert<Out>(detail::globally_scaled(sum, a, x, member, first + i));
        });
  }
};

template <>
struct Teams<ops::Gemv> : NeedsNoWorkspace {
  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& p, const Options& options) {
    using Out = std::remove_pointer_t<decltype(p.y.data)>;
    using Task = GemvRows<Out, decltype(detail::vector_of(p))>;
    if (p.y.size() == 0) return;
    Task task{detail::matrix_of(p), detail::vector_of(p), p.y, 3};
    // As many lanes to a row as leave each four blocks, which repay the adding of their sums.
    while (1 << task.shift < Task::width && 8 << task.shift <= task.a.blocks()) ++task.shift;
    for_each_task("kiln::gemv::rows", exec, options,
                  p.y.extent[0] * detail::ceil_div(p.y.extent[1], task.team_rows()), task);
  }
};

}  // namespace kiln::portable
