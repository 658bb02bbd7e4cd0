#pragma once

namespace kiln::cuda {

// A place in a ring of stages, with the parity of the barriers' phase on this lap.
template <int Stages>
struct PipelineState {
  int stage = 0;
  unsigned parity = 0;

  __device__ void advance() {
    if (++stage < Stages) return;
    stage = 0;
    parity ^= 1;
  }

  __device__ void advance(int stages) {
    parity ^= (stage + stages) / Stages % 2;
    stage = (stage + stages) % Stages;
  }
};

}  // namespace kiln::cuda
