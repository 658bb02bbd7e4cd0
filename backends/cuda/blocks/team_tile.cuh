#pragma once

// A team of N lanes moves a matrix of up to N by N, at any strides.

#include <cuda_pipeline_primitives.h>

#include <kiln/cuda/shapes.hpp>

#include "runtime/kernel.cuh"

namespace kiln::cuda {

inline constexpr int most_team_threads = 256;

// A thread computes as lane `threadIdx.x % N` of team `threadIdx.x / N`, and usually moves that
// team's entries too. Where the batch index runs fastest, neighbouring threads move for different
// teams, of which a block has enough to fill a sector of 32 bytes.
template <int N>
struct Mover {
  bool interleaved;
  unsigned teams, team;
  int lane;

  __device__ explicit Mover(bool batch_fastest)
      : interleaved(batch_fastest),
        teams(blockDim.x / N),
        team(interleaved ? threadIdx.x % teams : threadIdx.x / N),
        lane(interleaved ? threadIdx.x / teams : threadIdx.x % N) {}

  template <class T>
  static int teams_for(bool batch_fastest) {
    return std::max<int>(64 / N, batch_fastest ? 32 / sizeof(T) : 1);
  }

  // Between moving and computing.
  __device__ void sync() const { interleaved ? __syncthreads() : __syncwarp(); }

  __device__ void await_fetches() const {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    sync();
  }

  // Calls `visit(entry, i, j, inside)` for every place of the tile. Neighbouring lanes take the
  // index that runs fastest in memory.
  template <class U, class Visit>
  __device__ __forceinline__ void for_each_entry(const Strided<U, 2>& m, const Visit& visit) const {
    const auto sweep = [&](const Strided<U, 2>& lines, bool turned) {
      const int count = lane < lines.extent[1] ? static_cast<int>(lines.extent[0]) : 0;
      const Index step = afresh(lines.stride[0]);
      U* entry = &lines(0, lane);
      __builtin_assume(__isGlobal(entry));
#pragma unroll
      for (int line = 0; line < N; ++line, entry += step)
        visit(entry, turned ? lane : line, turned ? line : lane, line < count);
    };
    if (llabs(m.stride[1]) <= llabs(m.stride[0])) {
      sweep(m, false);
    } else {
      sweep(transposed(m), true);
    }
  }
};

// In shared memory. All the lanes read a line together, 16 bytes at a time.
template <class T, int N>
struct alignas(16) BroadcastTile {
  static constexpr int wide = 16 / sizeof(T);
  T at[N][N + wide];
  T gap[N == warp_size ? wide : N];  // The teams of a warp fall in different banks.

  __device__ Pack<T, wide> from(int line, int first) const {
    return load_pack<wide>(&at[line][first]);
  }
};

// The same, where a lane has a line of its own.
template <class T, int N>
using LaneTile = T[N][N + 1];

template <class T>
__device__ void fetch_if(bool wanted, T& to, const T* from) {
  if (wanted) __pipeline_memcpy_async(&to, from, sizeof(T));
}

// Calls `use` with the least N that holds this order, as a type.
template <class Use>
cudaError_t with_team_size(Index order, const Use& use) {
  if (order <= 8) return use(std::integral_constant<int, 8>{});
  if (order <= 16) return use(std::integral_constant<int, 16>{});
  return use(std::integral_constant<int, warp_size>{});
}

}  // namespace kiln::cuda
