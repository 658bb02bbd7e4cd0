#pragma once

// A team decodes a vector into its room, and multiplies its share of the rows by it.

#include <kiln/portable/host/crew.hpp>

namespace kiln::portable::on_host {

// False, with nothing done, if one decoded vector would be as large as the matrix.
template <class Exec, class Vector, class Out>
bool gemv(const Exec& exec, const host::Loops& all_loops, const host::Quantized& a, const Vector& x,
          const Strided<Out, 2>& y, const Options& options) {
  using detail::ceil_div;
  const auto& loops = all_loops.get<host::GemvLoops<Vector>>();
  const Index batch = y.extent[0];
  const Index m = y.extent[1];
  const auto multiply = [=, &loops](Index member, Index first, Index end, const void* decoded) {
    constexpr Index at_once = 64;
    for (Index row = first; row < end; row += at_once) {
      float sums[at_once];
      const Index count = detail::smaller(at_once, end - row);
      loops.multiply_rows(a, member, row, count, decoded, sums);
      for (Index i = 0; i < count; ++i)
        y(member, row + i) =
            detail::convert<Out>(detail::globally_scaled(sums[i], a, x, member, row + i));
    }
  };

  constexpr Index band = 4;  // The rows that the loops take at once.
  const Index bands = ceil_div(m, band);
  const Index budget = (a.values.stride[0] == 0 ? 1 : batch) * m * a.values.extent[2];
  const Crew crew = Crew::within(detail::threads_of(exec), batch * bands,
                                 loops.decoded_bytes(a.blocks()), budget);
  if (crew.borrows() && static_cast<Index>(crew.borrowed_bytes()) >= budget) return false;
  Launcher<Exec>(exec, crew, options.workspace)
      .for_each_share(
          "kiln::gemv::rows", batch * bands, [=, &loops](Index first, Index count, void* room) {
            for (Index member = first / bands; member * bands < first + count; ++member) {
              loops.decode(x, member, a.blocks(), room);
              multiply(member, std::max<Index>(0, first - member * bands) * band,
                       detail::smaller(m, (first + count - member * bands) * band), room);
            }
          });
  return true;
}

}  // namespace kiln::portable::on_host
