// A warp multiplies a square of c on the fp64 tensor cores, from operands as they lie. The warps of
// a block take neighbouring squares, and share their operands through L1.

#include "blocks/complex_warp_tile.cuh"
#include "induced/products.hpp"

namespace kiln::cuda {
namespace {

constexpr int warps = 8;

// A lane's row of an operand. Rows past the end repeat the last one, and columns there are zeros.
template <class T>
struct OperandRow {
  const T* start;

  OperandRow() = default;
  __device__ OperandRow(const Strided<const T, 3>& x, int matrix, int first)
      : start(&x(matrix, detail::smaller(first + lane_row(), x.extent[1] - 1), lane_index() % 4)) {}

  // Four lanes read neighbouring columns. The order of k is the same in both operands.
  __device__ Fragment<double> read(int k, int depth, Index step, bool conjugated) const {
    Pair<complex<double>> numbers{};
#pragma unroll
    for (int e = 0; e < 2; ++e) {
      if (k + 4 * e + lane_index() % 4 < depth)
        numbers.at[e] = detail::conjugate(
            convert<complex<double>>(induced::load(start[(k + 4 * e) * step])), conjugated);
    }
    return as_parts(numbers);
  }
};

// The squares of one matrix: all of them by rows, or those of its lower triangle.
struct Squares {
  int each, across;
  bool is_triangle;
  int count;  // In the whole batch.
};

// A square has `Side` by `Side` fragments.
template <class T, int Side>
__global__
__launch_bounds__(warps* warp_size, Side == 1 ? 4 : resident_or_on_80(2, 1)) void products_kernel(
    const __grid_constant__ induced::Product<T> p, const __grid_constant__ Squares squares) {
  const int square = blockIdx.x * warps + warp_index();
  if (square >= squares.count) return;
  const int matrix = square / squares.each;
  int across = square % squares.each;
  int down = across / squares.across;
  if (squares.is_triangle) {
    down = static_cast<int>(sqrtf(2.0F * across));  // That, or one more.
    if (triangle_number(down) > across) --down;
    across -= static_cast<int>(triangle_number(down));
  } else {
    across %= squares.across;
  }
  const int row = down * Side * core_size;
  const int column = across * Side * core_size;
  if (!p.has(detail::smaller(row + Side * core_size, p.c.extent[1]) - 1, column)) return;

  OperandRow<T> a[Side], b[Side];
#pragma unroll
  for (int i = 0; i < Side; ++i) {
    a[i] = {p.a, matrix, row + i * core_size};
    b[i] = {p.b, matrix, column + i * core_size};
  }
  // Less the sums of a·conj(y), where y is b or its conjugate.
  Fragment<double> sums[Side][Side] = {};
  const auto depth = static_cast<int>(p.a.extent[2]);
#pragma unroll 1
  for (int k = 0; k < depth; k += core_size) {
    Fragment<double> x[Side], y[Side];
#pragma unroll
    for (int i = 0; i < Side; ++i) {
      x[i] = a[i].read(k, depth, p.a.stride[2], false);
      y[i] = b[i].read(k, depth, p.b.stride[2], p.conjugated.a == p.conjugated.b);
    }
#pragma unroll
    for (int at = 0; at < Side * Side; ++at) {
      const auto& [re, im] = y[at % Side].core;
      Fragment<double>& sum = sums[at / Side][at % Side];
      sum = minus_sum(sum, Panel<complex<double>>::of(x[at / Side]).operand,
                      FragmentB<double>{re, im});
    }
  }
#pragma unroll
  for (int at = 0; at < 2 * Side * Side; ++at) {
    const int i = row + at / 2 / Side * core_size + lane_row();
    const int j = column + at / 2 % Side * core_size + lane_column() + at % 2;
    const complex<double> sum = as_numbers(sums[at / 2 / Side][at / 2 % Side]).at[at % 2];
    if (i < p.c.extent[1] && j < p.c.extent[2] && p.has(i, j))
      p.finish(matrix, i, j,
               convert<T>(detail::conjugate(complex<double>{} - sum, p.conjugated.a)));
  }
}

}  // namespace

template <class T>
cudaError_t multiply_fragments(const induced::Product<T>& p, cudaStream_t stream) {
  const auto [batch, m, n] = p.c.extent;
  if (p.c.size() == 0) return cudaSuccess;
  const bool is_tiny = std::max(m, n) <= core_size;
  const Index down = ceil_div(m, complex_square), across = ceil_div(n, complex_square);
  const bool is_triangle = p.is_lower_square();
  const Index each = is_triangle ? triangle_number(down) : down * across;
  const Squares squares{static_cast<int>(each), static_cast<int>(across), is_triangle,
                        static_cast<int>(batch * each)};
  return start(is_tiny ? products_kernel<T, 1> : products_kernel<T, complex_square / core_size>,
               {ceil_div(squares.count, warps), warps * warp_size}, stream, p, squares);
}

template cudaError_t multiply_fragments(const induced::Product<complex<float>>&, cudaStream_t);
template cudaError_t multiply_fragments(const induced::Product<complex<double>>&, cudaStream_t);

}  // namespace kiln::cuda
