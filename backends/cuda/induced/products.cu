// A warp multiplies a square of c on the fp64 tensor cores, from operands as they lie. The warps of
// a block take neighbouring squares, and share their operands through L1.
//
// An instruction's 16 rows are the real and the imaginary parts of 8 rows of a. Its 8 columns are
// the parts, in turn, of 4 rows of b. So each lane gets the four real sums of one entry of c.

#include "blocks/sizes.hpp"
#include "blocks/warp_tile.cuh"
#include "induced/products.hpp"
#include "ptx/predicated.cuh"

namespace kiln::cuda {
namespace {

constexpr int warps = 6;  // With eight, two blocks would spill.

// A partial sum has this many terms, of which a lane loads every fourth.
constexpr int terms = 16;
constexpr int own_terms = terms / 4;

// Where a lane's first term is. Rows past the end repeat the last one.
template <class T>
__device__ const Real<T>* first_term(const Strided<const T, 3>& x, int matrix, int row) {
  return &x(matrix, detail::smaller(row, x.extent[1] - 1), lane_index() % 4).re;
}

// The squares of one matrix: all of them by rows, or those of its lower triangle.
struct Squares {
  int each, across;
  bool is_triangle;
  int count;  // In the whole batch.
};

// A square has `Side` by `Side` fragments.
template <class T, int Side>
__global__ __launch_bounds__(warps* warp_size, Side == 1 ? 5 : 2) void products_kernel(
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

  using R = Real<T>;
  const R *a[Side], *b[2 * Side];
#pragma unroll
  for (int i = 0; i < Side; ++i) a[i] = first_term(p.a, matrix, row + i * core_size + lane_row());
#pragma unroll
  for (int j = 0; j < 2 * Side; ++j)
    b[j] = first_term(p.b, matrix, column + 4 * j + lane_row() / 2) + lane_row() % 2;

  const double sign = p.conjugated.a == p.conjugated.b ? 1 : -1;  // Of im(b).
  complex<double> totals[Side][2 * Side] = {};
#pragma unroll 1
  for (int left = static_cast<int>(p.a.extent[2]); left > 0; left -= terms) {
    R x[Side][own_terms][2] = {}, y[2 * Side][own_terms] = {};
#pragma unroll
    for (int e = 0; e < own_terms; ++e) {
      const bool exists = 4 * e + lane_index() % 4 < left;
#pragma unroll
      for (int i = 0; i < Side; a[i++] += 8 * p.a.stride[2]) ptx::load_if(exists, x[i][e], a[i]);
#pragma unroll
      for (int j = 0; j < 2 * Side; b[j++] += 8 * p.b.stride[2])
        ptx::load_if(exists, y[j][e], b[j]);
    }
#pragma unroll
    for (int at = 0; at < 2 * Side * Side; ++at) {
      const int i = at % Side, j = at / Side;
      double sum[4] = {};
#pragma unroll
      for (int e = 0; e < own_terms; e += 2)
        ptx::mma(sum, {x[i][e][0], x[i][e][1], x[i][e + 1][0], x[i][e + 1][1]},
                 {y[j][e], y[j][e + 1]});
      totals[i][j] += {fma(-sign, sum[3], sum[0]), fma(sign, sum[1], sum[2])};
    }
  }
#pragma unroll
  for (int at = 0; at < 2 * Side * Side; ++at) {
    const int i = row + at % Side * core_size + lane_row();
    const int j = column + at / Side * 4 + lane_index() % 4;
    if (i < p.c.extent[1] && j < p.c.extent[2] && p.has(i, j))
      p.finish(matrix, i, j,
               convert<T>(detail::conjugate(totals[at % Side][at / Side], p.conjugated.a)));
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
