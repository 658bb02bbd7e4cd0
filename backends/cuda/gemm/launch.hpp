#pragma once

// The launches of one GEMM call: pack what TMA cannot read, multiply, and add the parts of a split.

#include <utility>

#include "gemm/plan.hpp"

namespace kiln::cuda::gemm {

// Hands out some rows of an operand in a form that TMA takes.
template <class In>
class Feeder {
 public:
  Feeder(const Strided<const In, 2>& all, const Passes& passes, Index pitch, void* memory)
      : all_(all), passes_(passes), pitch_(pitch), memory_(static_cast<In*>(memory)) {}

  const Strided<const In, 2>& rows() const { return rows_; }

  // Returns the copy that this takes, if any.
  Packing move_to(Index first) {
    if (std::exchange(first_, first) == first) return {};
    const Strided<const In, 2> given = block(all_, first, 0, passes_.rows, all_.extent[1]);
    rows_ = given;
    if (passes_.packed_bytes == 0) return {};
    const Strided<In, 2> packed{memory_, {given.extent[0], given.extent[1]}, {pitch_, 1}};
    rows_ = packed;
    return {given.template as<const std::uint16_t>(), packed.template as<std::uint16_t>()};
  }

 private:
  Strided<const In, 2> all_, rows_;
  Passes passes_;
  Index pitch_;
  In* memory_;
  Index first_ = -1;
};

// The same product, written to the parts of a split.
template <class In, class Out>
GemmProblem<In, float> into_parts(const GemmProblem<In, Out>& p, float* parts) {
  const auto [m, n] = p.c.extent;
  return {p.a, p.b,
          detail::lies_by_rows(p.c) ? row_major(parts, m, n) : transposed(row_major(parts, n, m))};
}

template <MultiplyTiles multiply_tiles>
cudaError_t launch(Any<ops::Gemm> problem, const Plan& plan, const Queue& queue) {
  const Tiling tiling = plan.parameters<GemmLaunch>().tiling;
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  auto* const scratch = static_cast<std::byte*>(memory.get());
  return problem.visit([&](const auto& p) -> cudaError_t {
    if constexpr (sizeof(*p.a.data) == 2) {
      const GemmPlan passes(gemm_shape(p), tiling.kind == Tiling::direct);
      Feeder a(p.a, passes.a, passes.packed_pitch, scratch);
      Feeder b(transposed(p.b), passes.b, passes.packed_pitch, scratch + passes.a.packed_bytes);
      auto* const parts = reinterpret_cast<float*>(scratch + passes.packed_bytes());
      for (Index column = 0; column < p.c.extent[1]; column += passes.b.rows) {
        for (Index row = 0; row < p.c.extent[0]; row += passes.a.rows) {
          KILN_TRY(pack_rows(a.move_to(row), b.move_to(column), queue.stream));
          const std::decay_t<decltype(p)> pass{
              a.rows(), transposed(b.rows()), block(p.c, row, column, passes.a.rows, passes.b.rows),
              p.alpha, p.beta};
          if (!tiling.adds_parts_later()) {
            KILN_TRY(multiply_tiles(pass, tiling, queue));
          } else {
            KILN_TRY(multiply_tiles(into_parts(pass, parts), tiling, queue));
            KILN_TRY(add_parts(parts, tiling.splits, pass, queue.stream));
          }
        }
      }
      return cudaSuccess;
    } else {
      return cudaErrorNotSupported;
    }
  });
}

}  // namespace kiln::cuda::gemm
