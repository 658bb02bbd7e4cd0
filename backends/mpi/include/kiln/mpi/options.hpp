#pragma once

#include <kiln/options.hpp>

namespace kiln::mpi {

enum class Transport {
  automatic,  ///< `staged` on a GPU, and `direct` on a host.
  staged,     ///< Messages are copied through host memory, which is pinned for a GPU.
  direct,     ///< MPI gets the execution space's own memory. On a GPU, that needs a GPU-aware MPI.
};

/// The optional last argument of Cholesky and its solve.
struct Options : kiln::Options {
  Options() = default;
  Options(const kiln::Options& local) : kiln::Options(local) {}
  Options(Triangle given) { triangle = given; }

  Transport transport = Transport::automatic;
  /// The columns that one step finishes, whatever the layout's blocks; 0 lets Kiln choose.
  int panel = 0;
};

}  // namespace kiln::mpi
