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

  KOKKOS_INLINE_FUNCTION float lane_sum(Index batch, Index row, int lane) const {
    const auto values = slice(slice(a.values, batch), row);
    const auto scales = a.scale_row(batch, row);
    // `product(byte, even, odd)` multiplies two doubled values by their elements of x.
    const auto add_blocks = [&](const auto& product, const auto& unit) {
      float sum = 0;
      for (Index block = lane; block < a.blocks(); block += Lanes) {
        decltype(product(0, 0, 0)) dot = 0;
        for (int i = 0; i < nvfp4_block_bytes; ++i) {
          const Index byte = block * nvfp4_block_bytes + i;
          const unsigned codes = values(byte);
          dot += product(byte, detail::doubled_e2m1(codes), detail::doubled_e2m1(codes >> 4));
        }
        sum += unit(block) * static_cast<float>(dot) * detail::decode_e4m3(scales[block]);
      }
      return sum;
    };
    return with_vector(x, batch, add_blocks);
  }

  template <class Add>
  KOKKOS_INLINE_FUNCTION static float with_vector(const Quantized& x, Index batch, const Add& add) {
    const auto values = slice(slice(x.values, 0), batch);
    const auto scales = x.scale_row(0, batch);
    return add(
        [&](Index byte, int even, int odd) {
          const unsigned codes = values(byte);
          return even * detail::doubled_e2m1(codes) + odd * detail::doubled_e2m1(codes >> 4);
        },
        [&](Index block) { return 0.25F * detail::decode_e4m3(scales[block]); });
  }

  template <class In, class Add>
  KOKKOS_INLINE_FUNCTION static float with_vector(const Strided<In, 2>& x, Index batch,
                                                  const Add& add) {
    const auto values = slice(x, batch);
    return add(
        [&](Index byte, int even, int odd) {
          return static_cast<float>(even) * detail::convert<float>(values(2 * byte)) +
                 static_cast<float>(odd) * detail::convert<float>(values(2 * byte + 1));
        },
        [](Index /*block*/) { return 0.5F; });
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index batch = task / groups;
    const Index first = task % groups * rows;
    const auto count = static_cast<int>(detail::smaller(rows, a.rows() - first));
    team::for_each(member, count * Lanes, [&](int at) {
      scratch.sum[at / Lanes][at % Lanes] = lane_sum(batch, first + at / Lanes, at % Lanes);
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
