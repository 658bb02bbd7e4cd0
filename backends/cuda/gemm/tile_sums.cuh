#pragma once

// The way to c for the sums of a kernel that has a block for each tile.

#include "gemm/line_stores.cuh"
#include "ptx/matrix.cuh"
#include "ptx/mbarrier.cuh"
#include "ptx/roles.cuh"

namespace kiln::cuda::gemm {

struct TileOutput {
  int rows, columns;
  void* c;
  Index stride[2];
  float alpha, beta;
  bool is_float;

  template <class In, class Out>
  explicit TileOutput(const GemmProblem<In, Out>& p)
      : rows(static_cast<int>(p.c.extent[0])),
        columns(static_cast<int>(p.c.extent[1])),
        c(p.c.data),
        stride{p.c.stride[0], p.c.stride[1]},
        alpha(p.alpha),
        beta(p.beta),
        is_float(std::is_same_v<Out, float>) {}
};

constexpr int staged_lines_bytes(int rows, int columns) { return 2 * (rows + 8) * (columns + 8); }

// The sums of a block's first `Threads` threads. Each warp has `down` by `across` fragments of 16
// by 8, laid out as for `ptx::mma`. The stores take over the memory of the stages.
template <class In, int Rows, int Columns, int Threads, int WarpsDown>
class TileSums {
 public:
  static constexpr int down = Rows / WarpsDown / 16;
  static constexpr int across = Columns / (Threads / warp_size / WarpsDown) / 8;
  static constexpr int lines_bytes = staged_lines_bytes(Rows, Columns);
  static constexpr int strip_bytes = across * Threads * sizeof(Pack<float, 4>);

  using Sums = float[4 * down * across];

  static __device__ float (&fragment(Sums& sums, int i, int j))[4] {
    return reinterpret_cast<float(&)[4]>(sums[4 * (i * across + j)]);
  }

  // Where the part of a thread's warp starts.
  static __device__ int warp_row(unsigned thread) {
    return thread / warp_size % WarpsDown * down * 16;
  }
  static __device__ int warp_column(unsigned thread) {
    return thread / warp_size / WarpsDown * across * 8;
  }

  // Of the tile at this row and column of tiles, in the matrix that starts at `first` in c.
  __device__ TileSums(const TileOutput& out, std::uint8_t* stages, unsigned row, unsigned column,
                      Index first)
      : out_(out),
        stages_(stages),
        rows_(out.rows - row * Rows),
        columns_(out.columns - column * Columns),
        offset_(afresh(first + row * Rows * out.stride[0] + column * Columns * out.stride[1])) {}

  // For a 16-bit output that is not read: in lines along its smaller stride.
  __device__ __forceinline__ void store_in_lines(const Sums& sums) const {
    out_.stride[1] <= out_.stride[0] ? store_lines_along<true>(sums)
                                     : store_lines_along<false>(sums);
  }

  // For any output. A strip of fragments waits in shared memory, so that the loop is not unrolled.
  __device__ __forceinline__ void store_in_strips(const Sums& sums) const {
    Pack<float, 4>* const own = reinterpret_cast<Pack<float, 4>*>(stages_) + threadIdx.x;
#pragma unroll
    for (int first = 0; first < fragments; first += across) {
#pragma unroll
      for (int j = 0; j < across; ++j) own[j * Threads] = share_of(sums, first + j);
#pragma unroll 1
      for (int j = 0; j < across; ++j) {
        const Pack<float, 4> share = own[j * Threads];
        out_.is_float ? store_fragment<float>(share.at, first + j, threadIdx.x)
                      : store_fragment<In>(share.at, first + j, threadIdx.x);
      }
    }
  }

 protected:
  static constexpr int fragments = down * across;

  static __device__ void sync() { ptx::sync(1, Threads); }
  __device__ std::uint8_t* stages() const { return stages_; }

  static __device__ __forceinline__ Pack<float, 4> share_of(const Sums& sums, int number) {
    return {{sums[4 * number], sums[4 * number + 1], sums[4 * number + 2], sums[4 * number + 3]}};
  }

  // c = alpha·sums + beta·c for a thread's part of a fragment, rounded as in the persistent kernel.
  template <class Out, bool MayAdd = true>
  __device__ __forceinline__ void store_fragment(const float* values, int number,
                                                 unsigned thread) const {
    const int row = warp_row(thread) + number / across * 16 + thread % warp_size / 4;
    const int column = warp_column(thread) + number % across * 8 + thread % 4 * 2;
    Out* const first =
        static_cast<Out*>(out_.c) + offset_ + row * out_.stride[0] + column * out_.stride[1];
    __builtin_assume(__isGlobal(first));
    const auto for_each_entry = [&](const auto& visit) {
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        if (row + e / 2 * 8 < rows_ && column + e % 2 < columns_)
          visit(e, first[e / 2 * 8 * out_.stride[0] + e % 2 * out_.stride[1]]);
      }
    };
    float scaled[4];
#pragma unroll
    for (int e = 0; e < 4; ++e) scaled[e] = __fmul_rn(values[e], out_.alpha);
    if (MayAdd && out_.beta != 0)
      for_each_entry([&](int e, Out old) { scaled[e] += out_.beta * convert<float>(old); });
    for_each_entry([&](int e, Out& entry) { entry = convert<Out>(scaled[e]); });
  }

 private:
  template <bool ByRows>
  __device__ __forceinline__ void store_lines_along(const Sums& sums) const {
    constexpr int lines = ByRows ? Rows : Columns;
    constexpr int length = ByRows ? Columns : Rows;
    const auto staged = [&](int line, int element) {
      return reinterpret_cast<std::uint16_t*>(stages_) + line * (length + 8) + element;
    };
#pragma unroll
    for (int number = 0; number < fragments; ++number) {
      const float* const values = sums + 4 * number;
      const int row = warp_row(threadIdx.x) + number / across * 16 + threadIdx.x % 16 / 8 * 8;
      const int column = warp_column(threadIdx.x) + number % across * 8;
      const int line = threadIdx.x % 8;
      ptx::store_core_matrices<!ByRows>(
          ptx::shared_address(ByRows ? staged(row + line, column) : staged(column + line, row)),
          ptx::round_pair<In>(out_.alpha * values[0], out_.alpha * values[1]),
          ptx::round_pair<In>(out_.alpha * values[2], out_.alpha * values[3]));
    }
    sync();
    store_lines<lines, length, Threads>(
        {static_cast<std::uint16_t*>(out_.c) + offset_, out_.stride[ByRows ? 0 : 1],
         out_.stride[ByRows ? 1 : 0], ByRows ? rows_ : columns_, ByRows ? columns_ : rows_},
        threadIdx.x, staged);
  }

  const TileOutput& out_;
  std::uint8_t* stages_;
  int rows_, columns_;  // Of the output, from this tile's corner on.
  Index offset_;
};

// Calls `use` with whether each operand is MN-major, as types.
template <class Use>
auto with_majors(bool mn_major_a, bool mn_major_b, const Use& use) {
  const auto with = [&](auto a) {
    return mn_major_b ? use(a, std::true_type{}) : use(a, std::false_type{});
  };
  return mn_major_a ? with(std::true_type{}) : with(std::false_type{});
}

}  // namespace kiln::cuda::gemm
