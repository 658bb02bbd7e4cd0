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
};

// For a matrix that is the rest of a larger one, and of which only the first columns are factored.
struct TilePanel {
  int offset = 0;               // Of its pivots' numbers. If it is not 0, `info` is not reset.
  int columns = INT_MAX;        // Of tiles.
  const int* wanted = nullptr;  // If this is 0 on the device, nothing is done.
};

// Columns of tiles are taken in strips, and a strip row by row, so that tasks which run together
// read the same tiles and find them in the L2 cache. The triangle at the top of a strip goes first
// in every matrix, because the rest waits for it.
class Schedule {
 public:
  // A panel's columns are whole strips.
  Schedule(int batch, int tiles, int strip, int columns = INT_MAX)
      : batch_(batch),
        tiles_(tiles),
        strip_(strip),
        tasks_(
            static_cast<int>(batch * (triangle_number(tiles) -
                                      triangle_number(tiles - detail::smaller(tiles, columns))))) {}

  KILN_FUNCTION int tasks() const { return tasks_; }

  // Tickets must be below `tasks()`, and must not decrease from call to call.
  KILN_FUNCTION Task at(int ticket) {
    for (;; first_column_ += strip_) {
      const int rows = tiles_ - first_column_;
      const int width = rows < strip_ ? rows : strip_;
      const int head = width * (width + 1) / 2;
      const int body = (rows - width) * width;
      int rest = ticket - first_ticket_;
      if (rest < batch_ * head) {
        int row = 0;
        int column = rest / batch_;
        while (column > row) column -= ++row;
        return {rest % batch_, first_column_ + row, first_column_ + column};
      }
      rest -= batch_ * head;
      if (rest < batch_ * body) {
        return {rest / body, first_column_ + width + rest % body / width,
                first_column_ + rest % width};
      }
      first_ticket_ += batch_ * (head + body);
    }
  }

 private:
  int batch_, tiles_, strip_, tasks_;
  int first_column_ = 0;
  int first_ticket_ = 0;
};

}  // namespace kiln::cuda
