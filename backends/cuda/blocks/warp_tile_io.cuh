#pragma once

// Moves warp tiles between a tile of the caller's matrix, in any layout, and registers.
//
// On the way in, row and column i are multiplied by a power of two that brings the diagonal into
// [2²⁶, 2²⁸). That is exact, and it keeps every entry of a sound factor below 2¹⁴, within fp16's
// range, whatever the matrix's scale. An entry that overflows is in a row whose pivot fails anyway.

#include "blocks/sizes.hpp"
#include "blocks/warp_tile.cuh"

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

// Padding is zero. Its pivots fail, but they come after the real ones and are not reported.
//
// A diagonal tile's diagonal is loaded as zeros too, and joins by `diagonal_pairs`. Its products
// can be far smaller than it is, so they are summed on their own.
template <class T, int Fragments>
__device__ __forceinline__ void load_warp_tile(WarpTile<T, Fragments>& warp_tile,
                                               const Strided<const T, 2>& tile, bool diagonal) {
  const LaneRows<const T> rows(tile, diagonal);
  if (rows.paired && !diagonal) {
#pragma unroll
    for (int b = 0; b < Fragments; ++b) {
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        warp_tile.fragment[b].core[h] =
            rows.remaining[h] > 0 ? load_pack<2>(rows.start[h] + b * core_size) : Pair<T>{};
      }
    }
    return;
  }
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    const T* address = rows.start[h];
    const int remaining = rows.remaining[h] - (diagonal ? 1 : 0);
#pragma unroll
    for (int b = 0; b < Fragments; ++b, address += core_size * rows.step) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const int at = b * core_size + e;
        warp_tile.fragment[b].core[h].at[e] = at < remaining ? address[e * rows.step] : 0;
      }
    }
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

// What a lane adds of the tile's diagonal to each of the two core matrices on its warp's.
template <class T>
__device__ Fragment<T> diagonal_pairs(const T* diagonal, int warp, Lane lane) {
  Fragment<T> pairs;
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    const T value = diagonal[warp * warp_rows + h * core_size + lane.row()];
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
        unscale_{reciprocal_of_scale(value_of(row_scales[row_in_tile(0)])),
                 reciprocal_of_scale(value_of(row_scales[row_in_tile(1)]))} {}

  // For a panel to the left of the diagonal, which has all of its columns.
  __device__ void write_whole(int panel, const Panel<T>& x) const {
    const auto each_pair = [&](Index step, const auto& store) {
#pragma unroll
      for (int h = 0; h < 2; ++h) {
#pragma unroll
        for (int b = 0; b < 2; ++b) {
          const Pair<T>& pair = x.l[b].core[h];
          const Pair<T> value{{pair.at[0] * unscale_[h], pair.at[1] * unscale_[h]}};
          T* const address = rows_.start[h] + (panel * warp_rows + b * core_size) * step;
          if (rows_.remaining[h] > 0) store(address, value);
        }
      }
    };
    if (rows_.paired)
      return each_pair(1, [](T* to, const Pair<T>& value) { store_pack(to, value); });
    each_pair(rows_.step, [&](T* to, const Pair<T>& value) {
      to[0] = value.at[0];
      to[rows_.step] = value.at[1];
    });
  }

  __device__ void write(int panel, const Panel<T>& x) const {
    const int first = panel * warp_rows;
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      T* address = rows_.start[h] + first * rows_.step;
#pragma unroll
      for (int b = 0; b < 2; ++b, address += core_size * rows_.step) {
        const Pair<T>& pair = x.l[b].core[h];
        const int remaining = rows_.remaining[h] - first - b * core_size;
        const Pair<T> value{{pair.at[0] * unscale_[h], pair.at[1] * unscale_[h]}};
        const bool at_once = rows_.paired & (remaining > 1);
        if (at_once) store_pack(address, value);
        if (!at_once & (remaining > 0)) address[0] = value.at[0];
        if (!at_once & (remaining > 1)) address[rows_.step] = value.at[1];
      }
    }
  }

  // Zeroes the panels to the right of a warp tile's diagonal, unless only the triangle is written.
  __device__ void zero_beyond(int order, OtherTriangle other) const {
    if (other == OtherTriangle::keep) return;
#pragma unroll 1
    for (int panel = warp_index() + 1; panel * warp_rows < order; ++panel) write(panel, {});
  }

 private:
  LaneRows<T> rows_;
  T unscale_[2];
};

}  // namespace kiln::cuda
