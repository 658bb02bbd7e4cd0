#include <utility>

#include "gemm/kernels.hpp"
#include "runtime/try.hpp"

namespace kiln::cuda {
namespace {

template <class In, class Out>
cudaError_t multiply_tiles(const GemmProblem<In, Out>& p, const Tiling& tiling,
                           const Queue& queue) {
  return tiling.blackwell ? sm100::multiply_tiles(p, tiling, queue)
                          : sm90::multiply_tiles(p, tiling, queue);
}

template <class In, class Out>
cudaError_t multiply(const GemmProblem<In, Out>& p, const Tiling& tiling, float* parts,
                     const Queue& queue) {
  if (tiling.splits == 1) return multiply_tiles(p, tiling, queue);
  const bool down = p.c.stride[0] < p.c.stride[1];
  const Strided<Out, 2> c = down ? transposed(p.c) : p.c;
  const Strided<float, 2> part = row_major(parts, c.extent[0], c.extent[1]);
  KILN_TRY(multiply_tiles(GemmProblem<In, float>{p.a, p.b, down ? transposed(part) : part}, tiling,
                          queue));
  return add_parts(parts, tiling.splits, c, p.alpha, p.beta, queue.stream);
}

// Hands out some rows of an operand in a form that TMA takes.
template <class In>
class Feeder {
 public:
  Feeder(const Strided<const In, 2>& all, const Passes& passes, Index pitch, void* memory)
      : all_(all), passes_(passes), pitch_(pitch), memory_(static_cast<In*>(memory)) {}

  const Strided<const In, 2>& rows() const { return rows_; }

  cudaError_t move_to(Index first, cudaStream_t stream) {
    if (std::exchange(first_, first) == first) return cudaSuccess;
    const Strided<const In, 2> given = block(all_, first, 0, passes_.rows, all_.extent[1]);
    rows_ = given;
    if (passes_.packed_bytes == 0) return cudaSuccess;
    const Strided<In, 2> packed{memory_, {given.extent[0], given.extent[1]}, {pitch_, 1}};
    rows_ = packed;
    return pack_rows(given.template as<const std::uint16_t>(), packed.template as<std::uint16_t>(),
                     stream);
  }

 private:
  Strided<const In, 2> all_, rows_;
  Passes passes_;
  Index pitch_;
  In* memory_;
  Index first_ = -1;
};

}  // namespace

template <class In, class Out>
cudaError_t enqueue_gemm(const GemmProblem<In, Out>& problem, int variant, const Queue& queue) {
  const GemmPlan plan(gemm_shape(problem));
  const Tiling tiling = Tiling::of(variant);
  if (!plan.allows(tiling)) return cudaErrorInvalidValue;
  std::shared_ptr<void> memory;
  if (const Index bytes = plan.scratch_bytes(tiling); bytes > 0)
    KILN_TRY(borrow(queue.stream, queue.workspace, Workspace::Part::scratch, bytes, memory));
  auto* const scratch = static_cast<std::byte*>(memory.get());
  Feeder<In> a(problem.a, plan.a, plan.packed_pitch, scratch);
  Feeder<In> b(transposed(problem.b), plan.b, plan.packed_pitch, scratch + plan.a.packed_bytes);
  auto* const parts = reinterpret_cast<float*>(scratch + plan.a.packed_bytes + plan.b.packed_bytes);

  for (Index column = 0; column < problem.c.extent[1]; column += plan.b.rows) {
    KILN_TRY(b.move_to(column, queue.stream));
    for (Index row = 0; row < problem.c.extent[0]; row += plan.a.rows) {
      KILN_TRY(a.move_to(row, queue.stream));
      const GemmProblem<In, Out> pass{a.rows(), transposed(b.rows()),
                                      block(problem.c, row, column, plan.a.rows, plan.b.rows),
                                      problem.alpha, problem.beta};
      KILN_TRY(multiply(pass, tiling, parts, queue));
    }
  }
  return cudaSuccess;
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_gemm(const GemmProblem<In, Out>&, int, const Queue&);
KILN_FOR_EACH_PRODUCT(KILN_INSTANTIATE)

}  // namespace kiln::cuda
