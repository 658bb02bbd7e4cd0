#pragma once

// What a rank hands to MPI, counted through the profiling interface.

#include <kiln/base/strided.hpp>

namespace kiln::support {

struct Traffic {
  Index bytes = 0;  // In MPI_Isend, and in MPI_Ibcast once for each receiver.
  // Whether one of those, or a receive, has begun since the last MPI_Waitall.
  bool underway = false;
  int longest_ibcast = 0;
};

Traffic& traffic();

// The entries that a rank sends in a factorisation, on average, by the formula in
// docs/internals/mpi.md.
inline double entries_sent(double n, double panel, double rows, double columns) {
  const double ranks = rows * columns;
  return n * (n - panel) / (2 * ranks) * (rows + columns - 1 - 1 / columns) +
         n * panel * (ranks * ranks - 1) / (ranks * ranks);
}

}  // namespace kiln::support
