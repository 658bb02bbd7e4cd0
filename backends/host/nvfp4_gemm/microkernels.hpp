#pragma once

#include <kiln/dispatch/table.hpp>

#include "gemm/microkernels.hpp"

namespace kiln::host {

using detail::Quantized;

// The part of y that one call computes.
struct Nvfp4Tile {
  Index token, row;
  Index tokens, rows;
  int slices;    // Of `product_depth`, whose activations are packed at a time.
  bool is_thin;  // Then `slices` is even, and there are at most `thin_rows` tokens.

  constexpr Index work_bytes() const {
    return slices * strips_work_bytes<float>(tokens) +
           round_up(tokens, strip_rows) * round_up(rows * Index{sizeof(float)}, panel_bytes);
  }
};

class Nvfp4Microkernels {
 public:
  virtual void multiply_tile(dispatch::Any<ops::Nvfp4Gemm> problem, const Nvfp4Tile& tile,
                             void* work) const = 0;

 protected:
  ~Nvfp4Microkernels() = default;
};

using Nvfp4GemmFamily = Family<Nvfp4Microkernels>;

}  // namespace kiln::host
