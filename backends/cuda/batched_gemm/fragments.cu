// Any size, type and layout, on mma.sync. A block takes a tile of up to 64 by 64, and each of its
// warps the product of two strips. Where the batch index runs fastest, it takes that tile of enough
// matrices to fill a sector, and neighbouring threads move different ones.

#include <cuda_pipeline_primitives.h>

#include "batched_gemm/square.cuh"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda::batched_gemm {
namespace {

template <bool Interleaved>
constexpr int most_threads = (Interleaved ? most_fragments_warps : 4) * warp_size;

// Blocks to a multiprocessor. With a fourth, doubles would spill.
template <class In, bool Interleaved>
constexpr int resident = Interleaved       ? 1
                         : sizeof(In) == 8 ? 3
                                           : 4;

__device__ int log2_of(int power) { return __ffs(power) - 1; }

// 2 by 2 squares. 16-bit operands go to their own tensor instruction, and the others to fp64's.
// Floats have digits to spare there. The other types start each strip's sum from zero, which keeps
// GEMM's accuracy rule at any depth.
template <class In>
struct WarpProduct {
  using Sum = std::conditional_t<sizeof(In) == 2, float, double>;

  Square<Sum> total[2][2] = {};

  // Adds a·bᵀ to the squares that have any of these rows and columns. Unless it `Holds` b's quads
  // for two squares, it reads them again, and needs fewer registers.
  template <bool KMajorA, bool KMajorB, bool Holds>
  __device__ __forceinline__ void add(const In* a, const In* b, int rows, int columns) {
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      if (j * square_side >= columns) break;
      Operand held[2];
#pragma unroll
      for (int half = 0; half < 2 && Holds; ++half) held[half] = load<KMajorB>(b, j, half);
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        if (i * square_side >= rows) break;
        add_square(
            total[i][j], [&](int half) { return load<KMajorA>(a, i, half); },
            [&](int half) { return Holds ? held[half] : load<KMajorB>(b, j, half); });
        if (!Holds) asm volatile("" ::: "memory");
      }
    }
  }

 private:
  using Operand = Quad<std::conditional_t<sizeof(In) == 2, In, double>>;

  template <bool KMajor>
  static __device__ __forceinline__ Operand load(const In* strip, int square, int half) {
    const auto quad =
        Quad<In>::template load<KMajor>(strip, square * square_side, half * core_size);
    if constexpr (sizeof(In) == 2) {
      return quad;
    } else {
      return quad.widened();
    }
  }

  template <class Left, class Right>
  static __device__ __forceinline__ void add_square(Square<Sum>& sum, const Left& left,
                                                    const Right& right) {
    Square<Sum> fresh{};
    Square<Sum>& part = sizeof(In) == 4 ? sum : fresh;
    if constexpr (sizeof(In) == 2) {
      part.template add<In>({left(0), left(1)}, {right(0), right(1)});
    } else {
      part.add(left(0), right(0));
      part.add(left(1), right(1));
    }
    if constexpr (sizeof(In) != 4) sum.add(fresh);
  }
};

// The same 32 by 32 sums of several batch-fastest matrices pass through shared memory, so that
// neighbouring threads can store different ones.
template <class Acc>
struct StagedSums {
  Acc* sums;

  __device__ Acc& operator()(int row, int column) const {
    return sums[column * strip_rows + (row ^ column / 4 % 4 * (32 / int{sizeof(Acc)}))];
  }

  template <class In>
  __device__ __forceinline__ void put(const WarpProduct<In>& product) const {
#pragma unroll
    for (int at = 0; at < 16; ++at) {
      const auto& square = product.total[at / 8][at / 4 % 2];
      store_pack(&(*this)(at / 8 * square_side + 2 * lane_row(),
                          at / 4 % 2 * square_side + 2 * lane_column() + at % 4),
                 Pair<Acc>{{static_cast<Acc>(square.at(0, at % 4)),
                            static_cast<Acc>(square.at(1, at % 4))}});
    }
  }

  // One row of c = alpha·sums + beta·c. A few loads are in flight before the first store.
  template <class Out>
  __device__ __forceinline__ void store_row(const Strided<Out, 2>& c, int row, Acc alpha,
                                            Acc beta) const {
    constexpr int together = 16;
    const int columns = row < c.extent[0] ? static_cast<int>(c.extent[1]) : 0;
#pragma unroll 1
    for (int first = 0; first < columns; first += together) {
      Out* const entry = &c(row, first);
      __builtin_assume(__isGlobal(entry));
      Out values[together] = {};
#pragma unroll
      for (int j = 0; j < together && beta != 0; ++j) {
        if (first + j < columns) values[j] = entry[j * c.stride[1]];
      }
#pragma unroll
      for (int j = 0; j < together; ++j) {
        detail::store_scaled(values[j], (&(*this)(row, j))[first * strip_rows], alpha, beta);
        if (first + j < columns) entry[j * c.stride[1]] = values[j];
      }
    }
  }
};

// Blocks that follow each other take `bundled` neighbouring groups of batch-fastest matrices, and
// so read whole pages of memory together. The next ones take the other tiles of those groups.
constexpr int most_bundled = 8;
struct Tiling {
  unsigned bundled, down, across;
};

// A warp's place in its block's tile, and which strips it copies.
struct Role {
  int down, across;
  bool copies_a, copies_b;

  __device__ Role(const FragmentsBlock& shape, int number)
      : down(number & (shape.down - 1)),
        across(number >> (shape.down - 1) & (shape.across - 1)),
        copies_a(shape.across == 1 || across == down),
        copies_b(shape.down == 1 || across != down) {}
};

// If the matrices are `Interleaved`, a thread moves one of them and its warp multiplies another, in
// the same role.
template <class In, class Out, bool Interleaved>
__global__
__launch_bounds__(most_threads<Interleaved>, resident<In, Interleaved>) void fragments_kernel(
    const __grid_constant__ BatchedGemmProblem<In, Out> p,
    const __grid_constant__ FragmentsBlock shape, Tiling tiling) {
  using Acc = Accumulator<Out>;
  extern __shared__ uint4 memory[];
  const int matrices = Interleaved ? shape.matrices : 1;
  const unsigned bundled = Interleaved ? tiling.bundled : 1;
  const unsigned tile = blockIdx.x / bundled;
  const unsigned group = tile / (tiling.down * tiling.across) * bundled + blockIdx.x % bundled;
  if (Index{group} * matrices >= p.batch()) return;

  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  const int own = warp & (matrices - 1);
  const auto thread = [] {
    return Interleaved ? static_cast<unsigned>(afresh(threadIdx.x)) : threadIdx.x;
  };
  const auto moved = [&] { return static_cast<int>(thread()) & (matrices - 1); };
  const auto rank = [&] { return static_cast<int>((thread() >> log2_of(matrices)) % warp_size); };
  const auto matrix = [&] { return Index{group} * matrices + moved(); };
  // Roles on the edge have less to do, so they move from one scheduler to the next.
  const Role role(shape, (warp >> log2_of(matrices)) + group);
  const int row = (tile % tiling.down * shape.down + role.down) * strip_rows;
  const int column = (tile / tiling.down % tiling.across * shape.across + role.across) * strip_rows;
  const int rows = static_cast<int>(p.m()) - row;
  const int columns = static_cast<int>(p.n()) - column;

  const auto strip = [&](int stage, int of, int number) {
    return reinterpret_cast<In*>(memory) + (stage * matrices + of) * shape.stage_pitch +
           number * strip_size;
  };
  StripCopier<In, !Interleaved> from_a(p.a, shape.a, matrix(), row, rank());
  StripCopier<In, !Interleaved> from_b(transposed(p.b), shape.b, matrix(), column, rank());
  WarpProduct<In> product;
  ptx::grid_dependency_sync();
  // The first turns only fetch. Each fills the stage that the turn before has read.
  const int lead = (shape.stages - 1) * strip_depth;
  const int depth =
      static_cast<int>(p.k()) - (!Interleaved && group + 1 == p.batch() ? shape.shortfall : 0);
#pragma unroll 1
  for (int k = -lead, stage = 0; k < depth; k += strip_depth) {
    const int left = depth - lead - k;
    if (k >= 0) {
      shape.stages == 2 ? __pipeline_wait_prior(0) : __pipeline_wait_prior(1);
      __syncthreads();
    }
    const auto copy = [&](auto& copier, const auto& operand, const StripLayout& layout, int first,
                          int number) {
      // Sixteen warps have no registers for the addresses.
      if constexpr (Interleaved)
        copier = {block(operand, 0, k + lead, INT_MAX, strip_depth), layout, matrix(), first,
                  rank()};
      if (const int count = static_cast<int>(operand.extent[1]) - first; count > 0)
        copier.start(operand, layout, count, left, rank(), strip(stage, moved(), number));
    };
    if (left > 0 && (!Interleaved || matrix() < p.batch())) {
      if (role.copies_a) copy(from_a, p.a, shape.a, row, role.down);
      if (role.copies_b) copy(from_b, transposed(p.b), shape.b, column, shape.down + role.across);
    }
    __pipeline_commit();
    stage = stage + 1 == shape.stages ? 0 : stage + 1;
    if (k < 0) continue;
    with_layouts(shape.a, shape.b, [&](auto a, auto b) {
      product.template add<a, b, !Interleaved || sizeof(In) != 8>(
          strip(stage, own, role.down), strip(stage, own, shape.down + role.across), rows, columns);
    });
  }

  const auto c = block(slice(p.c, afresh(matrix())), row, column, strip_rows, strip_rows);
  if constexpr (Interleaved) {
    const int first = (role.across * shape.down + role.down) * matrices;
    const auto staged = [&](int of) {
      return StagedSums<Acc>{reinterpret_cast<Acc*>(memory) + (first + of) * shape.sums_pitch};
    };
    __syncthreads();
    staged(own).put(product);
    __syncthreads();
    if (matrix() < p.batch()) staged(moved()).store_row(c, rank(), p.alpha, p.beta);
  } else {
    store_squares(product.total, c, p.alpha, p.beta);
  }
}

template <class In, class Out>
cudaError_t start_fragments(const BatchedGemmProblem<In, Out>& p, const FragmentsBlock& shape,
                            const Queue& queue) {
  const bool interleaved = shape.matrices > 1;
  const Index groups = ceil_div(p.batch(), shape.matrices);
  const Tiling tiling{
      static_cast<unsigned>(interleaved ? std::min<Index>(most_bundled, groups) : 1),
      static_cast<unsigned>(ceil_div(p.m(), shape.down * strip_rows)),
      static_cast<unsigned>(ceil_div(p.n(), shape.across * strip_rows))};
  const auto kernel =
      interleaved ? fragments_kernel<In, Out, true> : fragments_kernel<In, Out, false>;
  KILN_TRY(allow_shared(kernel, shared_limit(queue.device)));
  return start(kernel,
               {ceil_div(groups, tiling.bundled) * tiling.bundled * tiling.down * tiling.across,
                shape.matrices * shape.down * shape.across * warp_size,
                static_cast<std::size_t>(shape.shared_bytes), true},
               queue.stream, p, shape, tiling);
}

}  // namespace

cudaError_t launch_fragments(Any<ops::BatchedGemm> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) {
    return start_fragments(with_c_by_rows(false, p), plan.parameters<FragmentsBlock>(), queue);
  });
}

}  // namespace kiln::cuda::batched_gemm
