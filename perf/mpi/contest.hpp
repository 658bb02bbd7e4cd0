#pragma once

// Kiln and one peer, on one block-cyclic matrix.

#include <kiln/base/strided.hpp>
#include <stdexcept>
#include <string>

namespace kiln::perf {

struct GridShape {
  bool wide;  // fp64.
  Index n, block;
  int rows, columns;
  int panel;
};

struct Timing {
  double seconds = 0;
  double error = 0;
};

struct GridResult {
  Timing kiln, peer;
  double vendor_error = 0;  // ScaLAPACK's on a host, and cuSOLVER's on a GPU.
  int panel = 0;
  // Of the ranks, in bytes.
  double mean_sent = 0, most_sent = 0, by_formula = 0;
  double extra_memory = 0;  // The largest workspace over the largest share.
};

// ScaLAPACK on a host, and kiln::cholesky for one rank on a GPU. Otherwise empty.
std::string peer_name(int ranks);
bool runs_on_gpu();
std::string describe_machine();

struct WrongResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Collective. Only WrongResult is sure to be thrown on every rank.
GridResult run_contest(const GridShape& shape, int samples);

}  // namespace kiln::perf
