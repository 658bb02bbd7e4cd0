#pragma once

// The Cholesky kernels' launchers. All take the lower triangle.

#include "cholesky/copies.hpp"
#include "runtime/table.hpp"

namespace kiln::cuda {

inline constexpr int largest_in_registers = 32;

// The kernels are short of registers, so a regular problem (unshifted, of one order) has builds of
// its own, in which shifts and mixed orders fold away.
template <class T>
bool is_regular(const CholeskyProblem<T>& p) {
  return !detail::is_irregular(p) && p.shift.data == nullptr;
}

template <bool Regular, class T>
KILN_FUNCTION CholeskyProblem<T> known_as(const CholeskyProblem<T>& p) {
  return Regular ? CholeskyProblem<T>{p.a, p.l, p.info, p.triangle, p.other, p.accuracy} : p;
}

// One of the matrices in `all`, or an empty one if the problem skips it.
template <class T, class U>
KILN_FUNCTION Strided<U, 2> unless_skipped(const CholeskyProblem<T>& p, const Strided<U, 3>& all,
                                           Index at) {
  return detail::skips(p, at) ? Strided<U, 2>{} : p.mixed.matrix(all, at);
}

// Matrices that are factored together.
template <class Op>
struct GroupOf {
  Any<Op> problem;  // Its a and l are Kiln's own copies where `copied` says so.
  Any<Op> given;    // The same with the caller's.
  Copied copied;
  void* scratch;  // As large as TileScratch asks, for a tile kernel. It may hold anything.
};

using CholeskyGroup = GroupOf<ops::Cholesky>;
using ComplexGroup = GroupOf<ops::Complex<ops::Cholesky>>;

template <class Op>
using FactorOf = cudaError_t(const GroupOf<Op>&, const Queue&);
using Factor = FactorOf<ops::Cholesky>;
using FactorComplex = FactorOf<ops::Complex<ops::Cholesky>>;

Factor factor_in_registers;
FactorComplex factor_complex_in_registers;
// This kernel leaves memory idle, so it also zeroes the other triangle of a batch-fastest output.
Factor factor_one_tile;

// These copy lower triangles from a batch-fastest a to `memory`, and from there to such an l.
cudaError_t gather(Any<ops::Cholesky> given, void* memory, const CholeskyPlan& plan,
                   cudaStream_t stream);
cudaError_t scatter(Any<ops::Cholesky> given, void* memory, const CholeskyPlan& plan,
                    OtherTriangle other, cudaStream_t stream);

}  // namespace kiln::cuda
