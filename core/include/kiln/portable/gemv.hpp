#pragma once

// A team per few rows. Each block of sixteen products is summed, then scaled. With an NVFP4 vector
// that sum is exact, in integers.

#include <kiln/base/nvfp4_codes.hpp>
#include <kiln/portable/launch.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::portable {

// `Lanes` partial sums share a row, each taking every Lanes-th block.
template <class Out, int Lanes, class Vector>
struct GemvRows {
  using Quantized = Nvfp4Array<const std::uint8_t>;
  static constexpr int rows = 4;
  static constexpr int width = rows * Lanes;
  struct Scratch {
    float sum[rows][Lanes];
  };

  Quantized a;
  Vector x;
  Strided<Out, 2> y;
  Index groups;

  // Without the scale of a's block.
  KOKKOS_INLINE_FUNCTION float block_product(Index batch, Index row, Index block) const {
    constexpr bool quantized = std::is_same_v<Vector, Quantized>;
    std::conditional_t<quantized, int, float> sum = 0;
    for (int i = 0; i < nvfp4_block_bytes; ++i) {
      const Index byte = block * nvfp4_block_bytes + i;
      const unsigned codes = a.values(batch, row, byte);
      const int even = detail::doubled_e2m1(codes);
      const int odd = detail::doubled_e2m1(codes >> 4);
      if constexpr (quantized) {
        const unsigned others = x.values(0, batch, byte);
        sum += even * detail::doubled_e2m1(others) + odd * detail::doubled_e2m1(others >> 4);
      } else {
        sum += static_cast<float>(even) * detail::convert<float>(x(batch, 2 * byte)) +
               static_cast<float>(odd) * detail::convert<float>(x(batch, 2 * byte + 1));
      }
    }
    float unit = 0.5F;
    if constexpr (quantized) unit = 0.25F * detail::decode_e4m3(x.scale(0, batch, block));
    return unit * static_cast<float>(sum);
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index batch = task / groups;
    const Index first = task % groups * rows;
    const auto count = static_cast<int>(detail::smaller(rows, a.rows() - first));
    team::for_each(member, count * Lanes, [&](int at) {
      float sum = 0;
      const Index row = first + at / Lanes;
      for (Index block = at % Lanes; block < a.blocks(); block += Lanes)
        sum += block_product(batch, row, block) * detail::decode_e4m3(a.scale(batch, row, block));
      scratch.sum[at / Lanes][at % Lanes] = sum;
    });
    team::for_each(member, count, [&](int row) {
      float sum = 0;
      for (const float part : scratch.sum[row]) sum += part;
      y(batch, first + row) =
          detail::convert<Out>(detail::globally_scaled(sum, a, x, batch, first + row));
    });
  }
};

struct Gemv {
  static constexpr const char* name = "kiln::portable::gemv";

  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& p, const Options& options) {
    using Out = std::remove_pointer_t<decltype(p.y.data)>;
    using Task = GemvRows<Out, detail::is_host<Exec> ? 1 : 32, decltype(detail::vector_of(p))>;
    const Index groups = detail::ceil_div(p.y.extent[1], Task::rows);
    for_each_task("kiln::gemv::rows", exec, options, p.y.extent[0] * groups,
                  Task{detail::matrix_of(p), detail::vector_of(p), p.y, groups});
  }
};

}  // namespace kiln::portable
