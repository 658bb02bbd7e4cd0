#pragma once

#include <kiln/induced/product.hpp>

#include "runtime/table.hpp"

namespace kiln::cuda {

// A shallow complex product would spend most of its time on the copies of its real sums, so it has
// a kernel of its own. Warps take squares of this side.
inline constexpr int complex_square = 16;
// On an H100, the real tile products repay those copies from about this depth.
template <class T>
inline constexpr Index deepest_product = 16 * sizeof(T);

template <class T>
bool suits_fragments(const induced::Product<T>& p, const Device& device) {
  const auto [batch, m, n] = p.c.extent;
  const Index squares = detail::ceil_div(m, complex_square) * detail::ceil_div(n, complex_square);
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(p.a.data) % sizeof(T) == 0;
  return has_fast_fp64(device) && is_aligned && p.a.extent[2] > 0 &&
         p.a.extent[2] <= deepest_product<T> && !detail::is_batch_fastest(p.c) &&
         squares * batch <= max_blocks / 2;
}

template <class T>
cudaError_t multiply_fragments(const induced::Product<T>& p, cudaStream_t stream);

}  // namespace kiln::cuda
