#pragma once

// A warp streams its 16 rows of a triangle through a ring in shared memory, in panels of 16
// columns. The rows may lie in any layout, and arrive as four core matrices in the order that lanes
// read them.

#include <cuda_pipeline_primitives.h>

#include "blocks/fragment_rows.cuh"

namespace kiln::cuda {

inline constexpr int panel_rows = 2 * core_size;

template <class T>
class FactorStream {
 public:
  static constexpr int depth = 32 / sizeof(T);
  using Ring = Pair<T>[depth][2][2][warp_size];

  // Rows past the end repeat the last.
  __device__ FactorStream(Ring& ring, const Strided<const T, 2>& l, int first_row, int panels)
      : ring_(ring), step_(core_size * l.stride[1]), panels_(panels) {
    const bool by_rows = llabs(l.stride[1]) <= llabs(l.stride[0]);
    const int along = lane_index() % core_size;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int line = 4 * half + lane_index() / core_size;
      const int i = by_rows ? line : along;
      const int j = by_rows ? along : line;
      slot_[half] = i * core_size + j;
#pragma unroll
      for (int h = 0; h < 2; ++h)
        from_[h][half] = &l(detail::smaller(first_row + h * core_size + i, l.extent[0] - 1), j);
    }
#pragma unroll 1
    for (int panel = 0; panel < depth - 1; ++panel) fetch(panel);
  }

  // Each half of the rows, as an operand. Panels are taken in order.
  __device__ void take(int panel, FragmentB<double> (&halves)[2]) {
    __pipeline_wait_prior(depth - 2);
    __syncwarp();
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const auto& [left, right] = ring_[panel % depth][h];
      halves[h] = {pair_as<double>(left[lane_index()]), pair_as<double>(right[lane_index()])};
    }
    fetch(panel + depth - 1);
  }

 private:
  __device__ void fetch(int panel) {
    if (panel < panels_) {
#pragma unroll
      for (int at = 0; at < 8; ++at) {
        const int side = at / 4;
        const int h = at / 2 % 2;
        const T*& from = from_[h][at % 2];
        __pipeline_memcpy_async(reinterpret_cast<T*>(ring_[panel % depth][h][side]) + slot_[at % 2],
                                from, sizeof(T));
        from += step_;
      }
    }
    __pipeline_commit();
  }

  Ring& ring_;
  const T* from_[2][2];
  Index step_;
  int slot_[2];
  int panels_;
};

}  // namespace kiln::cuda
