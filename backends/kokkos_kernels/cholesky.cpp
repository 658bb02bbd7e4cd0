// A large Cholesky factorisation whose updates are the vendor's gemm. It is left-looking over block
// columns J, each of which is worked on in scratch memory, where gemm may spoil the other triangle:
//
//   W = A(J:, J) − L(J:, :J)·L(J, :J)ᵀ,   then L(J:, J) from W by the team policies' panels.

#include <kiln/ops/cholesky/teams.hpp>

#include "steps.hpp"

namespace kiln::kokkos_kernels {
namespace {

constexpr Index least_order = 1536;

// Wider blocks fill a GPU better, and spend more on the other triangle.
template <class T>
Index block_columns(Index n) {
  return sizeof(T) == 4 && n > 8192 ? 2048 : 1024;
}

// Scratch memory for the block column from `first` on. It lies as l does, in aligned lines.
template <class T>
Strided<T, 3> block_column(const Strided<T, 3>& l, Index first, T* memory) {
  const Index rows = l.extent[1] - first;
  const Index columns = std::min(rows, block_columns<T>(l.extent[1]));
  const auto aligned = [](Index length) { return detail::ceil_div(length, 8) * 8; };
  Strided<T, 3> w = detail::lies_by_rows(l)
                        ? row_major(memory, l.extent[0], rows, aligned(columns))
                        : transposed(row_major(memory, l.extent[0], columns, aligned(rows)));
  w.extent[1] = rows;
  w.extent[2] = columns;
  return w;
}

// c −= l·l(c's columns)ᵀ. A factor's first columns often hold nearly all of an entry, and would
// swamp the small terms after them in one sum (base/summation.hpp).
template <class Place, class T>
void subtract_products(const Place& place, const Options& options, const Strided<T, 3>& c,
                       const Strided<T, 3>& l, bool has_first_columns) {
  const auto subtract = [&](Index first, Index count) {
    const Strided<T, 3> a = block(l, 0, first, c.extent[1], count);
    multiply_each(
        place, options,
        BatchedGemmProblem<T, T>{a, transposed(block(a, 0, 0, c.extent[2], count)), c, -1, 1});
  };
  const Index apart = has_first_columns ? portable::cholesky_panel_width : 0;
  subtract(0, apart);
  subtract(apart, l.extent[2]);
}

template <class Place, class T>
void factor(const Place& place, const Options& options, const CholeskyProblem<T>& p, T* memory) {
  const Index n = p.l.extent[1];
  for (Index first = 0; first < n; first += block_columns<T>(n)) {
    const Strided<T, 3> w = block_column(p.l, first, memory);
    const Index columns = w.extent[2];
    CopyTriangle<T>{block(p.a, first, first, n, columns), w, 0, OtherTriangle::zero}.run(place,
                                                                                         options);
    if (first > 0) subtract_products(place, options, w, block(p.l, first, 0, n, first), true);
    CholeskyProblem<T> panels = p;
    panels.a = panels.l = w;
    panels.other = OtherTriangle::keep;
    const auto update = [&](int next, int depth) {
      // The teams are slower, above all in doubles, but take a whole batch in one launch.
      if (depth < (sizeof(T) == 4 ? 96 : 32) * (w.extent[0] - 1))
        return portable::update_by_tiles(place, options, panels, next, depth, depth);
      subtract_products(place, options, block(w, next, next, n, depth),
                        block(w, next, next - depth, n, depth), first + next == depth);
    };
    portable::factor_by_halves(place, options, panels, static_cast<int>(first), update);
    CopyTriangle<T>{w, block(p.l, first, first, n, columns), 0, p.other}.run(place, options);
    if (p.other == OtherTriangle::zero) {
      const Strided<T, 3> above = block(p.l, 0, first, first, columns);
      CopyTriangle<T>{above, above, -first, p.other}.run(place, options);
    }
  }
}

Plan plan(Any<ops::Cholesky> problem, const Instance& /*instance*/) {
  return problem.visit([](const auto& given) {
    const auto p = detail::lower_form(given);
    if (detail::is_irregular(p) || p.l.size() == 0 || p.l.extent[1] < least_order ||
        !has_blas_layout(slice(p.l, 0)))
      return Plan::accept().only_if(false);
    const auto w = block_column(p.l, 0, decltype(p.l.data){});
    return Plan::accept(w.extent[0] * w.stride[0] * sizeof(*w.data));
  });
}

void launch(Any<ops::Cholesky> problem, const Plan& plan, const Queue& queue) {
  run_in_steps(problem, queue, [&](const auto& place, const Options& options, const auto& p) {
    const auto memory = dispatch::borrow(place, queue.options.workspace, Workspace::Part::scratch,
                                         plan.workspace_bytes());
    factor(place, options, detail::lower_form(p), static_cast<decltype(p.l.data)>(memory.get()));
  });
}

constexpr dispatch::Row<ops::Cholesky, Queue> rows[] = {
    {"kiln::kokkos_kernels::cholesky_by_gemm", has_gemm, plan, launch}};

}  // namespace

template <>
dispatch::Table<ops::Cholesky, Queue> table<ops::Cholesky>() {
  return rows;
}

}  // namespace kiln::kokkos_kernels
