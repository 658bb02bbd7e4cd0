#include "cholesky/residues/steps.hpp"

namespace kiln::cuda::residues {
namespace {

// With fewer rows of tiles than this, the panels mostly wait for their chain of pivots, which the
// tile kernel alone would hide.
Index least_order(const Device& device) {
  return Index{2 + device.multiprocessors / 2} * tile_size;
}

// What is left of the matrix from a panel on, once that is rebuilt.
Problem trailing(const Problem& p, const Panel& panel) {
  if (panel.first == 0) return p;
  const Index first = Index{panel.first} * tile_size;
  const auto l = block(p.l, first, first, p.l.extent[1], p.l.extent[1]);
  return {l, l, p.info, p.triangle, p.other};
}

}  // namespace

Plan plan(Any<ops::Cholesky> problem, const Device& device) {
  const CholeskyShape shape = problem.visit([](const auto& p) { return shape_of(p); });
  if (shape.element_bytes != sizeof(double) || shape.accuracy == Accuracy::native ||
      shape.irregular || shape.batch == 0 || shape.n < least_order(device) ||
      shape.n > greatest_depth)
    return Plan::accept().only_if(false);
  return Plan::accept(Scratch(shape.n).bytes());
}

cudaError_t factor(const Problem& batch, Multiply* multiply, FactorPanel* factor_panel,
                   void* memory, const Queue& queue) {
  Scratch scratch(batch.l.extent[1]);
  scratch.place_at(memory);
  for (Index matrix = 0; matrix < batch.l.extent[0]; ++matrix) {
    const Problem p = detail::part_of(batch, matrix, 1);
    KILN_TRY(prepare(p, scratch, queue.stream));
    for (Panel panel = scratch.panel(0); panel.rows > 0; panel = scratch.panel(panel.end())) {
      if (panel.first > 0) {
        KILN_TRY(multiply(scratch, panel, queue));
        KILN_TRY(rebuild(p, scratch, panel, queue.stream));
      }
      KILN_TRY(factor_panel(trailing(p, panel),
                            {panel.first * tile_size, panel.width, scratch.moduli()},
                            scratch.passing(), queue));
      KILN_TRY(split(p, scratch, panel, queue.stream));
    }
    KILN_TRY(factor_panel(p, {0, INT_MAX, scratch.is_native()}, scratch.rest(), queue));
  }
  return cudaSuccess;
}

}  // namespace kiln::cuda::residues
