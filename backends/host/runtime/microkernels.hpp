#pragma once

// How a driver reaches the microkernels of an instruction set. Each runs on the calling thread and
// allocates nothing: its `work` is the thread's own memory, aligned to a cache line. It takes any
// strides unless it says otherwise, and at most about 50 KiB of stack.

#include <algorithm>
#include <kiln/options.hpp>
#include <tuple>

namespace kiln::host {

inline constexpr int line_bytes = 64;

// Sizes of the packed operands that suit every instruction set.
inline constexpr Index strip_rows = 8;       // A tile's height is best a multiple of this,
inline constexpr Index panel_bytes = 192;    // and its width of this.
inline constexpr Index product_depth = 128;  // The most of k that a tile product takes at once.

constexpr Index round_up(Index value, Index step) { return detail::ceil_div(value, step) * step; }

// Slices of at most an eighth of k keep the worst error within GEMM's accuracy rule.
constexpr Index slice_depth(Index k) {
  return std::clamp<Index>(k / 8 / 16 * 16, 16, product_depth);
}

// The bytes of m packed rows.
template <class Acc>
constexpr Index strips_work_bytes(Index m) {
  return round_up(m, strip_rows) * product_depth * Index{sizeof(Acc)};
}

// Two ranges of memory to prefetch.
struct Operands {
  const void* data[2] = {};
  Index bytes[2] = {};

  // Up to `count` matrices of each batch from `first` on, where they are dense and fit a cache.
  template <class A, class B>
  static Operands of(const Strided<A, 3>& a, const Strided<B, 3>& b, Index first, Index count = 1) {
    const auto dense_bytes = [&](const auto& all) {
      const Index bytes =
          detail::smaller(count, all.extent[0] - first) * all.stride[0] * Index{sizeof(A)};
      return all.stride[0] == all.extent[1] * all.extent[2] && bytes <= 160 << 10 ? bytes : 0;
    };
    if (first >= a.extent[0]) return {};
    return {{slice(a, first).data, slice(b, first).data}, {dense_bytes(a), dense_bytes(b)}};
  }
};

// An operation's microkernels: an object for each of its interfaces.
template <class... Interfaces>
using Family = std::tuple<const Interfaces*...>;

// The operation's microkernels.cpp defines this, once for each instruction set.
template <class Of, Simd>
const Of& built_for();

template <class Of>
const Of& built_for([[maybe_unused]] Simd simd) {
#ifdef KILN_HOST_X86
  if (simd == Simd::avx512) return built_for<Of, Simd::avx512>();
  if (simd == Simd::avx2) return built_for<Of, Simd::avx2>();
#endif
#ifdef KILN_HOST_ARM
  if (simd == Simd::neon) return built_for<Of, Simd::neon>();
#endif
  return built_for<Of, Simd::plain>();
}

// Whether this is an Arm processor with dot products of bytes (FEAT_DotProd).
bool has_byte_dot_products();

template <class Interface, class... All>
const Interface& get(const Family<All...>& family) {
  return *std::get<const Interface*>(family);
}

}  // namespace kiln::host
