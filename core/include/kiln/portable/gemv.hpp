#pragma once

// A team per few rows. Each block of sixteen products is summed exactly in integers, then scaled.

#include <kiln/base/nvfp4_codes.hpp>
#include <kiln/portable/launch.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::portable {

// `Lanes` partial sums share a row, each taking every Lanes-th block.
template <class Out, int Lanes>
struct GemvRows {
  static constexpr int rows = 4;
  static constexpr int width = rows * Lanes;
  struct Scratch {
    float sum[rows][Lanes];
  };

  GemvProblem<Out> p;
  Index groups;

  KOKKOS_INLINE_FUNCTION float block_product(Index batch, Index row, Index block) const {
    int quadrupled = 0;
    for (int i = 0; i < nvfp4_block_bytes; ++i) {
      const unsigned a = p.a_values(batch, row, block * nvfp4_block_bytes + i);
      const unsigned x = p.x_values(batch, block * nvfp4_block_bytes + i);
      quadrupled += detail::doubled_e2m1(a) * detail::doubled_e2m1(x) +
                    detail::doubled_e2m1(a >> 4) * detail::doubled_e2m1(x >> 4);
    }
    return 0.25F * static_cast<float>(quadrupled) *
           detail::decode_e4m3(p.a_scales(batch, row, block)) *
           detail::decode_e4m3(p.x_scales(batch, block));
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index batch = task / groups;
    const Index first = task % groups * rows;
    const auto count = static_cast<int>(detail::smaller(rows, p.y.extent[1] - first));
    team::for_each(member, count * Lanes, [&](int at) {
      float sum = 0;
      for (Index block = at % Lanes; block < p.x_scales.extent[1]; block += Lanes) {
        sum += block_product(batch, first + at / Lanes, block);
      }
      scratch.sum[at / Lanes][at % Lanes] = sum;
    });
    team::for_each(member, count, [&](int row) {
      float sum = 0;
      for (const float part : scratch.sum[row]) sum += part;
      p.y(batch, first + row) = detail::convert<Out>(sum);
    });
  }
};

struct Gemv {
  static constexpr const char* name = "kiln::portable::gemv";

  template <class Exec, class Out>
  static void run(const Exec& exec, const GemvProblem<Out>& p, const Options& options) {
    using Task = GemvRows<Out, detail::is_host<Exec> ? 1 : 32>;
    const Index groups = detail::ceil_div(p.y.extent[1], Task::rows);
    for_each_task("kiln::gemv::rows", exec, options, p.y.extent[0] * groups, Task{p, groups});
  }
};

}  // namespace kiln::portable
