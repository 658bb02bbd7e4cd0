#pragma once

// A tile of 64 by 64 complex numbers in the place of a real one of 128 by 128. A fragment is 8 by 8
// of them: core[0] has their real parts, and core[1] their imaginary ones. So a warp tile has 8
// rows and a panel 8 columns, and a tile has as many of each as a real one.
//
// Such rows are the operands of the real tile product as they are. It leaves four real sums for
// each entry in two fragments, which `folded` makes one:
//
//             fragment 2b     2b + 1
//   core[0]   re(a)·re(b)     re(a)·im(b)
//   core[1]   im(a)·re(b)     im(a)·im(b)

#include "blocks/warp_tile_io.cuh"

namespace kiln::cuda {

template <class R>
__device__ Pair<complex<R>> as_numbers(const Fragment<R>& x) {
  return {{{x.core[0].at[0], x.core[1].at[0]}, {x.core[0].at[1], x.core[1].at[1]}}};
}

template <class R>
__device__ Fragment<R> as_parts(const Pair<complex<R>>& x) {
  return {{{{x.at[0].re, x.at[1].re}}, {{x.at[0].im, x.at[1].im}}}};
}

template <class R, int Fragments>
struct WarpTile<complex<R>, Fragments> : WarpTile<R, Fragments> {};

// As real operands, x·yᴴ is [x  −i·x]·[re(y)  im(y)]ᵀ.
template <class R>
struct Panel<complex<R>> {
  Fragment<R> l;
  Fragment<R> operand[2];

  static __device__ Panel of(const Fragment<R>& x) {
    const Fragment<R> parts = as_operand(x);
    return {x, {parts, {{parts.core[1], negated(parts.core[0])}}}};
  }

  __device__ FragmentB<R> fragment_b() const { return {operand[0].core[0], operand[0].core[1]}; }
};

// Each warp tile takes one B fragment. The head is the pivots of one core matrix.
template <class R>
struct PackedPanel<complex<R>> {
  static constexpr int warp_pairs = FragmentB<R>::pairs;

  static __device__ void put(Pair<R>* packed, int warps_down, const Panel<complex<R>>& panel,
                             Lane lane) {
    panel.fragment_b().store(packed + warps_down * warp_pairs, lane.index);
  }
};

template <class R, int Fragments, class Wait>
__device__ __forceinline__ Panel<complex<R>> solve_panel(
    const WarpTile<complex<R>, Fragments>& warp_tile, const Pair<R>* packed, Lane lane,
    const Wait& /*unused*/) {
  Pair<complex<R>> x[] = {as_numbers(warp_tile.fragment[0])};
  substitute_cores(x, reinterpret_cast<const Pair<complex<R>>*>(packed), lane);
  return Panel<complex<R>>::of(as_parts(x[0]));
}

template <class R, int Fragments>
__device__ __forceinline__ void advance(WarpTile<complex<R>, Fragments>& warp_tile,
                                        const Panel<complex<R>>& x, const Pair<R>* packed, int live,
                                        Lane lane) {
#pragma unroll
  for (int b = 1; b < Fragments; ++b) {
    if (b % 2 == 1 && b > live) break;
    const auto operand_b =
        FragmentB<R>::load(packed + min(b, live) * FragmentB<R>::pairs, lane.index);
    warp_tile.fragment[b - 1] = b < 3 ? minus_product(warp_tile.fragment[b], x.operand, operand_b)
                                      : minus_sum(warp_tile.fragment[b], x.operand, operand_b);
  }
}

// A lane's row of a tile, whose entries are aligned to their size.
template <class U>
struct LaneRow {
  U* start;       // At the lane's first column.
  int remaining;  // How many columns from there on are wanted.
  Index step;

  static __device__ int row() { return threadIdx.x / warp_size * core_size + lane_row(); }

  __device__ LaneRow(const Strided<U, 2>& tile, int columns)
      : start(&tile(row(), lane_column())),
        remaining(row() < tile.extent[0] ? columns - lane_column() : 0),
        step(tile.stride[1]) {}
};

// Into the even fragments, a number to each core until `scale_and_part` parts them. It leaves
// out the diagonal.
template <class R, int Fragments>
__device__ __forceinline__ void load_warp_tile(WarpTile<R, Fragments>& warp_tile,
                                               const Strided<const complex<R>, 2>& tile,
                                               bool diagonal) {
  using Row = LaneRow<const complex<R>>;
  const Row row(tile, diagonal ? Row::row() : static_cast<int>(tile.extent[1]));
  const complex<R>* address = row.start;
  warp_tile = {};
#pragma unroll
  for (int b = 0; b < Fragments / 2; ++b, address = afresh(address + core_size * row.step)) {
#pragma unroll
    for (int e = 0; e < 2; ++e)
      ptx::load_if(row.remaining > b * core_size + e, warp_tile.fragment[2 * b].core[e].at,
                   &address[e * row.step].re);
  }
}

template <class R, int Fragments>
__device__ __forceinline__ void scale_and_part(WarpTile<R, Fragments>& warp_tile,
                                               const Scale<R>* row_scales,
                                               const Scale<R>* column_scales) {
  const R row_scale = value_of(row_scales[LaneRow<complex<R>>::row()]);
#pragma unroll
  for (int b = 0; b < Fragments / 2; ++b) {
    const auto scale = load_pack<2>(column_scales + b * core_size + lane_column());
    const Fragment<R> numbers = warp_tile.fragment[2 * b];
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      warp_tile.fragment[2 * b].core[at / 2].at[at % 2] =
          numbers.core[at % 2].at[at / 2] * row_scale * value_of(scale.at[at % 2]);
    }
  }
}

// What the tile product has left in the registers, as a warp tile of T.
template <class T, int Fragments>
__device__ __forceinline__ decltype(auto) folded(WarpTile<Real<T>, Fragments>& sums) {
  if constexpr (detail::is_complex<T>) {
    WarpTile<T, Fragments / 2> warp_tile;
#pragma unroll
    for (int b = 0; b < Fragments / 2; ++b) {
      const auto& [re, im] = sums.fragment[2 * b + 1].core;
      warp_tile.fragment[b] = plus(sums.fragment[2 * b], {{im, {{-re.at[0], -re.at[1]}}}});
    }
    return warp_tile;
  } else {
    return sums;
  }
}

template <class R>
class WarpTileWriter<complex<R>> {
  using T = complex<R>;

 public:
  __device__ WarpTileWriter(const Strided<T, 2>& tile, bool triangle, const Scale<R>* row_scales)
      : row_(tile, triangle ? LaneRow<T>::row() + 1 : static_cast<int>(tile.extent[1])),
        paired_(sizeof(R) == 4 && has_aligned_rows(tile)),
        unscale_(reciprocal_of_scale(value_of(row_scales[LaneRow<T>::row()]))) {
    row_.start = afresh(row_.start);
  }

  __device__ void write_whole(int panel, const Panel<T>& x) const {
    if constexpr (sizeof(R) == 4) {
      if (paired_) {
        const auto [even, odd] = unscaled(x).at;
        const R four[] = {even.re, even.im, odd.re, odd.im};
        return ptx::store_if(row_.remaining > 0, &row_.start[panel * core_size].re, four);
      }
    }
    write(panel, x);
  }

  __device__ void write(int panel, const Panel<T>& x) const {
    const Pair<T> numbers = unscaled(x);
#pragma unroll
    for (int e = 0; e < 2; ++e) {
      const R both[] = {numbers.at[e].re, numbers.at[e].im};
      const int column = panel * core_size + e;
      ptx::store_if(row_.remaining > column, &row_.start[column * row_.step].re, both);
    }
  }

 private:
  __device__ Pair<T> unscaled(const Panel<T>& x) const {
    return times(as_numbers(x.l), Pair<R>{{unscale_, unscale_}});
  }

  LaneRow<T> row_;
  bool paired_;
  R unscale_;
};

}  // namespace kiln::cuda
