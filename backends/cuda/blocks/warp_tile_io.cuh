#pragma once

// Moves warp tiles between a tile of the caller's matrix, in any layout, and registers.
//
// On the way in, row and column i are multiplied by a power of two that brings the diagonal into
// [2²⁶, 2²⁸). That is exact, and it keeps every entry of a sound factor below 2¹⁴, within fp16's
// range, whatever the matrix's scale. An entry that overflows is in a row whose pivot fails anyway.

#include "blocks/sizes.hpp"
#include "blocks/warp_tile.cuh"
#include "ptx/predicated.cuh"

namespace kiln::cuda {

// Its scale is 1.
template <class T>
inline constexpr T unscaled_diagonal = 1 << 26;

inline __device__ Scale<float> scale_for(float diagonal) {
  const int exponent = (__float_as_int(diagonal) >> 23 & 0xFF) - 127;
  return {static_cast<std::uint16_t>((127 + 13 - (exponent >> 1)) << 7)};
}

inline __device__ Scale<double> scale_for(double diagonal) {
  const int exponent = (__double2hiint(diagonal) >> 20 & 0x7FF) - 1023;
  return {static_cast<std::uint16_t>((1023 + 13 - (exponent >> 1)) << 4)};
}

inline __device__ float value_of(Scale<float> scale) { return __int_as_float(scale.bits << 16); }
inline __device__ double value_of(Scale<double> scale) {
  return __hiloint2double(scale.bits << 16, 0);
}

inline __device__ float reciprocal_of_scale(float scale) {
  return __int_as_float((2 * 127 << 23) - __float_as_int(scale));
}

inline __device__ double reciprocal_of_scale(double scale) {
  return __hiloint2double((2 * 1023 << 20) - __double2hiint(scale), 0);
}

// Whether its rows are contiguous, and start at multiples of 16 bytes.
template <class U>
__device__ bool has_aligned_rows(const Strided<U, 2>& tile) {
  return tile.stride[1] == 1 &&
         (tile.stride[0] * sizeof(U) | reinterpret_cast<std::uintptr_t>(tile.data)) % 16 == 0;
}

// A lane's two rows of a tile.
template <class U>
struct LaneRows {
  U* start[2];       // At the lane's first column.
  int remaining[2];  // How many columns from there on belong to the matrix, and to the triangle.
  Index step;
  bool paired;  // Whether a pair can move in one instruction.

  __device__ LaneRows(const Strided<U, 2>& tile, bool triangle)
      : step(tile.stride[1]),
        paired(step == 1 && tile.stride[0] % 2 == 0 &&
               reinterpret_cast<std::uintptr_t>(tile.data) % (2 * sizeof(U)) == 0) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const int row = row_in_tile(h);
      const int columns = triangle ? row + 1 : static_cast<int>(tile.extent[1]);
      start[h] = &tile(row, lane_column());
      remaining[h] = row < tile.extent[0] ? columns - lane_column() : 0;
    }
  }
};

// Padding is zero. Its pivots fail, but they come after the real ones and are not reported. Only
// whole pairs are loaded, which leaves a diagonal tile without half of its diagonal.
template <class T, int Fragments>
__device__ __forceinline__ void load_warp_tile(WarpTile<T, Fragments>& warp_tile,
                                               const Strided<const T, 2>& tile, bool diagonal) {
  const LaneRows<const T> rows(tile, diagonal);
  const auto has = [&](int b, int h) { return rows.remaining[h] > b * core_size + 1; };
  warp_tile = {};
  if (rows.paired) {
#pragma unroll
    for (int b = 0; b < Fragments; ++b) {
#pragma unroll
      for (int h = 0; h < 2; ++h)
        ptx::load_if(has(b, h), warp_tile.fragment[b].core[h].at, rows.start[h] + b * core_size);
    }
    return;
  }
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    const T* address = rows.start[h];
#pragma unroll
    for (int b = 0; b < Fragments; ++b, address = afresh(address + core_size * rows.step)) {
#pragma unroll
      for (int e = 0; e < 2; ++e)
        ptx::load_if(has(b, h), warp_tile.fragment[b].core[h].at[e], address + e * rows.step);
    }
  }
}

// Zeroes the other half. The diagonal joins by `diagonal_pairs`: its products can be far smaller
// than it is, so they are summed on their own.
template <class T, int Fragments>
__device__ __forceinline__ void drop_diagonal(WarpTile<T, Fragments>& warp_tile, bool diagonal) {
  const bool holds = diagonal && lane_column() + 1 == lane_row();
  const int panel = holds ? static_cast<int>(threadIdx.x) / warp_size : -1;
#pragma unroll
  for (int b = 0; b < Fragments; ++b) {
    if (b / 2 == panel) warp_tile.fragment[b].core[b % 2].at[1] = 0;
  }
}

// The product of two scales may overflow, so they are applied one after the other.
template <class T, int Fragments>
__device__ __forceinline__ void scale_warp_tile(WarpTile<T, Fragments>& warp_tile,
                                                const Scale<T>* row_scales,
                                                const Scale<T>* column_scales) {
  const T row_scale[] = {value_of(row_scales[row_in_tile(0)]),
                         value_of(row_scales[row_in_tile(1)])};
#pragma unroll
  for (int b = 0; b < Fragments; ++b) {
    const auto scale = load_pack<2>(column_scales + b * core_size + lane_column());
#pragma unroll
    for (int h = 0; h < 2; ++h) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        T& value = warp_tile.fragment[b].core[h].at[e];
        value = value * row_scale[h] * value_of(scale.at[e]);
      }
    }
  }
}

// What a lane adds of the tile's diagonal to each of the two core matrices on its warp's, or
// to the parts of its one complex one.
template <class T>
__device__ Fragment<Real<T>> diagonal_pairs(const Real<T>* diagonal, int warp, Lane lane) {
  constexpr int cores = 2 / detail::Scalar<T>::parts;
  Fragment<Real<T>> pairs{};
#pragma unroll
  for (int h = 0; h < cores; ++h) {
    const Real<T> value = diagonal[warp * cores * core_size + h * core_size + lane.row()];
    pairs.core[h] = {
        {lane.column() == lane.row() ? value : 0, lane.column() + 1 == lane.row() ? value : 0}};
  }
  return pairs;
}

// Writes the finished panels of a warp tile, unscaled.
template <class T>
class WarpTileWriter {
 public:
  __device__ WarpTileWriter(const Strided<T, 2>& tile, bool triangle, const Scale<T>* row_scales)
      : rows_(tile, triangle),
        aligned_(has_aligned_rows(tile)),
        unscale_{reciprocal_of_scale(value_of(row_scales[row_in_tile(0)])),
                 reciprocal_of_scale(value_of(row_scales[row_in_tile(1)]))} {
    for (T*& start : rows_.start) start = afresh(start);
  }

  // For a panel to the left of the diagonal, which has all of its columns.
  __device__ void write_whole(int panel, const Panel<T>& x) const {
    if (aligned_) {
#pragma unroll
      for (int h = 0; h < 2; ++h)
        write_aligned(rows_.remaining[h] > 0, rows_.start[h] + panel * warp_rows, unscaled(x, 0, h),
                      unscaled(x, 1, h));
      return;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int h = i / 2;
      const Pair<T> value = unscaled(x, i % 2, h);
      T* const address = rows_.start[h] + (panel * warp_rows + i % 2 * core_size) * rows_.step;
      ptx::store_if(rows_.remaining[h] > 0, address, value.at[0]);
      ptx::store_if(rows_.remaining[h] > 0, address + rows_.step, value.at[1]);
    }
  }

  __device__ void write(int panel, const Panel<T>& x) const {
    const int first = panel * warp_rows;
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      T* address = rows_.start[h] + first * rows_.step;
#pragma unroll
      for (int b = 0; b < 2; ++b, address += core_size * rows_.step) {
        const int remaining = rows_.remaining[h] - first - b * core_size;
        const Pair<T> value = unscaled(x, b, h);
        const bool at_once = rows_.paired & (remaining > 1);
        ptx::store_if(at_once, address, value.at);
        ptx::store_if(!at_once & (remaining > 0), address, value.at[0]);
        ptx::store_if(!at_once & (remaining > 1), address + rows_.step, value.at[1]);
      }
    }
  }

 private:
  __device__ Pair<T> unscaled(const Panel<T>& x, int b, int h) const {
    return times(x.l[b].core[h], {{unscale_[h], unscale_[h]}});
  }

  // 16 bytes to a store. Neighbouring lanes trade floats for that, which halves the requests to L2.
  static __device__ void write_aligned(bool wanted, T* to, const Pair<T>& left,
                                       const Pair<T>& right) {
    if constexpr (sizeof(T) == 8) {
      ptx::store_if(wanted, to, left.at);
      ptx::store_if(wanted, to + core_size, right.at);
    } else {
      const bool odd = threadIdx.x % 2 != 0;
      const auto trade = [&](int e) {
        return __shfl_xor_sync(all_lanes, odd ? left.at[e] : right.at[e], 1);
      };
      const Pair<T> got{{trade(0), trade(1)}};
      const Pair<T> first = odd ? got : left;
      const Pair<T> second = odd ? right : got;
      const T four[] = {first.at[0], first.at[1], second.at[0], second.at[1]};
      ptx::store_if(wanted, to + (odd ? core_size - 2 : 0), four);
    }
  }

  LaneRows<T> rows_;
  bool aligned_;
  T unscale_[2];
};

}  // namespace kiln::cuda
