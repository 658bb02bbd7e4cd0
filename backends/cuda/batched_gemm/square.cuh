#pragma once

// 16 by 16 sums of a product of strips, as two fragments of mma.sync. Lane 4g + t holds rows 2g and
// 2g + 1 of columns 4t to 4t + 3.

#include "batched_gemm/strips.cuh"

namespace kiln::cuda::batched_gemm {

inline constexpr int square_side = 2 * core_size;

template <class Sum>
struct Square {
  Sum fragment[2][4];  // Of the even columns, and of the odd ones.

  __device__ Sum at(int h, int column) const { return fragment[column % 2][2 * h + column / 2]; }

  // Adds a·bᵀ, for 8 columns.
  __device__ __forceinline__ void add(const Quad<double>& a, const Quad<double>& b) {
#pragma unroll
    for (int h = 0; h < 2; ++h)
      ptx::mma(fragment[h], {a.at[0][0], a.at[1][0], a.at[0][1], a.at[1][1]}, b.at[h]);
  }

  // The same for 16 columns of a 16-bit type.
  template <class In>
  __device__ __forceinline__ void add(const Quad<In> (&a)[2], const Quad<In> (&b)[2]) {
    const auto word = [](const In(&pair)[2]) {
      return pair[0].bits | std::uint32_t{pair[1].bits} << 16;
    };
    const std::uint32_t left[] = {word(a[0].at[0]), word(a[0].at[1]), word(a[1].at[0]),
                                  word(a[1].at[1])};
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const std::uint32_t right[] = {word(b[0].at[h]), word(b[1].at[h])};
      ptx::mma_in<In>(fragment[h], left, right);
    }
  }

  __device__ __forceinline__ void add(const Square& other) {
#pragma unroll
    for (int i = 0; i < 8; ++i) fragment[i / 4][i % 4] += other.fragment[i / 4][i % 4];
  }
};

// The compiler would split an ordinary store in two.
template <class T>
__device__ void store_whole(T* to, const Pair<T>& pair) {
  using Bits = std::conditional_t<sizeof(T) == 8, double2,
                                  std::conditional_t<sizeof(T) == 4, float2, unsigned>>;
  __stwb(reinterpret_cast<Bits*>(to), detail::bit_cast<Bits>(pair));
}

// c = alpha·squares + beta·c, for a warp's tile of c. A lane has two rows of a column in each
// square, which move together if they are neighbours in memory.
template <class Out, class Sum, int Down, int Across>
__device__ __forceinline__ void store_squares(const Square<Sum> (&squares)[Down][Across],
                                              const Strided<Out, 2>& c, Accumulator<Out> alpha,
                                              Accumulator<Out> beta) {
  const int rows = static_cast<int>(c.extent[0]) - 2 * lane_row();
  const int columns = static_cast<int>(c.extent[1]) - 2 * lane_column();
  // `read(entry, count)` and `write(entry, count, pair)` move `count` of the two rows.
  const auto sweep = [&](Index step, const auto& read, const auto& write) {
    Out* column = &c(2 * lane_row(), 2 * lane_column());
    __builtin_assume(__isGlobal(column));
#pragma unroll
    for (int across = 0; across < Across; ++across, column += square_side * c.stride[1]) {
      constexpr int together = Down < 2 ? Down : 2;
#pragma unroll
      for (int top = 0; top < Down; top += together) {
        const auto visit = [&](const auto& use) {
#pragma unroll
          for (int at = 0; at < 4 * together; ++at) {
            const int row = (top + at / 4) * square_side;
            use(at, column + at % 4 * c.stride[1] + row * step,
                across * square_side + at % 4 < columns ? rows - row : 0);
          }
        };
        Pair<Out> values[4 * together] = {};
        if (beta != 0)
          visit([&](int at, Out* entry, int count) { values[at] = read(entry, count); });
        visit([&](int at, Out* entry, int count) {
#pragma unroll
          for (int h = 0; h < 2; ++h) {
            const auto sum =
                static_cast<Accumulator<Out>>(squares[top + at / 4][across].at(h, at % 4));
            values[at].at[h] =
                convert<Out>(fma(alpha, sum, beta * convert<Accumulator<Out>>(values[at].at[h])));
          }
          write(entry, count, values[at]);
        });
      }
    }
  };
  if (c.stride[0] == 1 && (c.stride[1] | c.extent[0]) % 2 == 0 &&
      reinterpret_cast<std::uintptr_t>(c.data) % sizeof(Pair<Out>) == 0) {
    return sweep(
        1, [](Out* entry, int count) { return count > 0 ? load_pack<2>(entry) : Pair<Out>{}; },
        [](Out* entry, int count, const Pair<Out>& pair) {
          if (count > 0) store_whole(entry, pair);
        });
  }
  const Index step = c.stride[0];
  sweep(
      step,
      [&](Out* entry, int count) {
        return Pair<Out>{{count > 0 ? *entry : Out{}, count > 1 ? entry[step] : Out{}}};
      },
      [&](Out* entry, int count, const Pair<Out>& pair) {
        if (count > 0) *entry = pair.at[0];
        if (count > 1) entry[step] = pair.at[1];
      });
}

}  // namespace kiln::cuda::batched_gemm
