#pragma once

// The tile product of complex numbers is a real one, as complex_warp_tile.cuh explains. Its packed
// tiles are half as deep, and two of its panels make one of theirs.

#include "blocks/complex_warp_tile.cuh"
#include "blocks/tile_product/contract.cuh"

namespace kiln::cuda {

template <class RealProduct>
struct ComplexProduct : RealProduct {
  using T = complex<typename RealProduct::T>;
  static constexpr int operand_bytes = RealProduct::operand_bytes / 2;
};

// Puts a warp's finished panels, in their order.
template <class Product, bool Polled>
class PanelPacker {
  using T = typename Product::T;

 public:
  __device__ __forceinline__ void put(char* packed_tile, int panel, const Panel<T>& x) {
    if constexpr (detail::is_complex<T>) {
      if (panel % 2 == 1)
        Product::template put<Polled>(packed_tile, panel / 2, {{}, {before_, x.operand[0]}});
      before_ = x.operand[0];
    } else {
      Product::template put<Polled>(packed_tile, panel, x);
    }
  }

 private:
  Fragment<Real<T>> before_{};
};

}  // namespace kiln::cuda
