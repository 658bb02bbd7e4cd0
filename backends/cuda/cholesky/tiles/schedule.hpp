#pragma once

// The order in which the tile kernel's blocks take their work. A task finishes one tile of one
// matrix. It needs the tiles to its left, those to the left of its column's diagonal tile, and that
// diagonal tile. All of them have earlier tickets, so the earliest unfinished task can always run,
// however few blocks are resident.

#include <climits>

#include "blocks/sizes.hpp"

namespace kiln::cuda {

struct Task {
  int matrix, row, column;

  static constexpr int none = -1, rehearsal = -2;  // In place of a matrix.
};

// For a matrix that is the rest of a larger one, and of which only the first columns are factored.
struct TilePanel {
  int offset = 0;               // Of its pivots' numbers. If it is not 0, `info` is not reset.
  int columns = INT_MAX;        // Of tiles.
  const int* wanted = nullptr;  // If this is 0 on the device, nothing is done.
};

// Columns of tiles are taken in strips, and a strip row by row, so that tasks which run together
// read the same tiles and find them in the L2 cache. A strip makes two levels: the triangle at its
// top, and the rest, which waits for that. Matrices are taken in groups, each one level behind the
// group before, so that a long batch has only a few matrices in the cache at a time.
class Schedule {
 public:
  // A panel's columns are whole strips.
  Schedule(int batch, int tiles, int strip, int group, int columns = INT_MAX)
      : batch_(batch),
        tiles_(tiles),
        strip_(strip),
        group_(group),
        last_group_((batch - 1) / group),
        levels_(2 * static_cast<int>(detail::ceil_div(detail::smaller(tiles, columns), strip))),
        tasks_(
            static_cast<int>(batch * (triangle_number(tiles) -
                                      triangle_number(tiles - detail::smaller(tiles, columns))))) {}

  KILN_FUNCTION int tasks() const { return tasks_; }

  // Tickets must be below `tasks()`, and must not decrease from call to call.
  KILN_FUNCTION Task at(int ticket) {
    for (;; next_level()) {
      const int first_column = level_ / 2 * strip_;
      const int rows = tiles_ - first_column;
      const int width = rows < strip_ ? rows : strip_;
      const bool is_top = level_ % 2 == 0;
      const int each = is_top ? width * (width + 1) / 2 : (rows - width) * width;
      const int first_matrix = (step_ - level_) * group_;
      const int matrices = batch_ - first_matrix < group_ ? batch_ - first_matrix : group_;
      const int rest = ticket - first_ticket_;
      if (rest >= matrices * each) {
        first_ticket_ += matrices * each;
        continue;
      }
      const int period = is_top ? matrices : each;
      const int round = rest / period;
      const int place = rest - round * period;
      if (!is_top)
        return {first_matrix + round, first_column + width + place / width,
                first_column + place % width};
      int row = 0;
      int column = round;
      while (column > row) column -= ++row;
      return {first_matrix + place, first_column + row, first_column + column};
    }
  }

 private:
  // In a step, group `step_ - level_` takes each level.
  KILN_FUNCTION void next_level() {
    ++level_;
    if (level_ < levels_ && level_ <= step_) return;
    ++step_;
    level_ = step_ > last_group_ ? step_ - last_group_ : 0;
  }

  int batch_, tiles_, strip_, group_, last_group_, levels_, tasks_;
  int step_ = 0, level_ = 0;
  int first_ticket_ = 0;
};

}  // namespace kiln::cuda
