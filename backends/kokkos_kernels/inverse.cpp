// The steps of ops/inverse/problem.hpp by trsm and gemm. For block columns J that end at column e:
//
//   V(:e, J) = L(:e, :e)⁻ᵀ·I(:e, J),   and then   X(:e, J) = V(:e, J:)·V(J, J:)ᵀ.

#include <kiln/ops/inverse/teams.hpp>

#include "steps.hpp"

namespace kiln::kokkos_kernels {
namespace {

constexpr Index least_order = 1024;

template <class Place, class T>
void invert(const Place& place, const Options& options, const CholeskyInverseProblem<T>& p,
            T* memory) {
  const Index batch = p.l.extent[0];
  const Index n = p.l.extent[1];
  // Narrower blocks skip more zeros, and wider ones fill a GPU better.
  const Index width = std::max<Index>(1024, detail::ceil_div(n, 1024) * 128);
  const Strided<T, 3> v = row_major(memory, batch, n, n);
  portable::for_each_entry("kiln::cholesky_inverse::identity", place, options, batch, n,
                           portable::SetIdentity<T>{v});
  for (Index first = 0; first < n; first += width) {
    auto trtri = detail::problem_of<TriangularKind::solve>(detail::trtri_form(p, v));
    trtri.a = block(trtri.a, 0, 0, first + width, first + width);
    trtri.b = block(v, 0, first, first + width, width);
    dispatch::run(place, trtri, options);
  }
  for (Index first = 0; first < n; first += width) {
    multiply_each(place, options,
                  BatchedGemmProblem<T, T>{block(v, 0, first, first + width, n),
                                           transposed(block(v, first, first, width, n)),
                                           block(p.inverse, 0, first, first + width, width)});
  }
  CopyTriangle<T>{transposed(p.inverse), p.inverse, -1, OtherTriangle::keep}.run(place, options);
}

Plan plan(Any<ops::Inverse> problem, const Instance& /*instance*/) {
  return problem.visit([](const auto& p) {
    return Plan::accept(p.l.size() * sizeof(*p.l.data))
        .only_if(!p.mixed && p.l.size() > 0 && p.l.extent[1] >= least_order &&
                 has_blas_layout(slice(p.l, 0)) && has_blas_layout(slice(p.inverse, 0)));
  });
}

void launch(Any<ops::Inverse> problem, const Plan& plan, const Queue& queue) {
  run_in_steps(problem, queue, [&](const auto& place, const Options& options, const auto& p) {
    const auto memory = dispatch::borrow(place, queue.options.workspace, Workspace::Part::scratch,
                                         plan.workspace_bytes());
    invert(place, options, p, static_cast<decltype(p.inverse.data)>(memory.get()));
  });
}

constexpr dispatch::Row<ops::Inverse, Queue> rows[] = {
    {"kiln::kokkos_kernels::cholesky_inverse", has_gemm, plan, launch}};

}  // namespace

template <>
dispatch::Table<ops::Inverse, Queue> table<ops::Inverse>() {
  return rows;
}

}  // namespace kiln::kokkos_kernels
