#pragma once

// A task is a tile of c. The loops take rectangles and triangles, so a tile that the diagonal
// crosses is cut into those.

#include <kiln/base/update_problem.hpp>
#include <kiln/portable/host/cholesky.hpp>

namespace kiln::portable::on_host {

template <class T>
void update_tile(const host::CholeskyLoops<T>& loops, const UpdateProblem<T>& p, int row,
                 int column, void* room) {
  const auto bottom = static_cast<int>(detail::smaller(row + block_order, p.c.extent[0]));
  const auto end =
      static_cast<int>(detail::smaller(column + block_order, p.columns_in(bottom - 1)));
  const auto top = [&](int j) { return std::max(row, p.first_row(j)); };
  for (int j = column, width = 0; j < end; j += width) {
    const int first = top(j);
    const int slope = j + 1 < end && top(j + 1) == first + 1 ? 1 : 0;
    width = top(end - 1) == first ? end - j : 1;
    while (j + width < end && top(j + width) == first + slope * width) ++width;
    const auto c = block(p.c, first, j, bottom - first, width);
    loops.update(segment(p.left, first, bottom - first), segment(p.above, j, width),
                 slope == 1 ? 0 : width, c, c, room);
  }
}

template <class Exec, class T>
void update(const Exec& exec, const host::Loops& all_loops, const UpdateProblem<T>& p,
            const Options& options) {
  const auto& loops = all_loops.get<host::CholeskyLoops<T>>();
  const Index down = detail::ceil_div(p.c.extent[0], block_order);
  const Index tiles = down * detail::ceil_div(p.c.extent[1], block_order);
  const Crew crew = Crew::within(detail::threads_of(exec), tiles, host::strips_room<T>(block_order),
                                 (p.c.size() + p.left.size()) * Index{sizeof(T)});
  Launcher<Exec>(exec, crew, options.workspace)
      .for_each_ticket("kiln::update::tiles", tiles, [=, &loops](Index tile, void* room) {
        update_tile(loops, p, static_cast<int>(tile % down * block_order),
                    static_cast<int>(tile / down * block_order), room);
      });
}

}  // namespace kiln::portable::on_host
