#pragma once

// Large doubles, left-looking by panels P, with the products between panels on the int8 tensor
// cores:
//
//   Sₘ = Rₘ(P:, :P)·Rₘ(P, :P)ᵀ mod pₘ      multiply: one exact product for each modulus
//   L(P:, P) = A(P:, P) − S                rebuild
//   L(P:, P) = chol and trsm of that       the tile kernel, in fp64
//   Rₘ(P+1:, P) = L(P+1:, P) mod pₘ        split
//
// Row i of L has the norm √A(i, i), so its scale is known beforehand, no product can wrap, and each
// tile is split once.

#include "cholesky/launchers.hpp"
#include "cholesky/residues/scratch.hpp"

namespace kiln::cuda::residues {

// These take a batch of one.
using Problem = CholeskyProblem<double>;

// Chooses the number of moduli and the scales, on the device. With none, the other steps do
// nothing.
cudaError_t prepare(const Problem& p, const Scratch& scratch, cudaStream_t stream);
cudaError_t rebuild(const Problem& p, const Scratch& scratch, const Panel& panel,
                    cudaStream_t stream);
cudaError_t split(const Problem& p, const Scratch& scratch, const Panel& panel,
                  cudaStream_t stream);

// An architecture has these two.
using Multiply = cudaError_t(const Scratch&, const Panel&, const Queue&);
using FactorPanel = cudaError_t(const Problem&, const TilePanel&, void* memory, const Queue&);

Plan plan(Any<ops::Cholesky> problem, const Device& device);
cudaError_t factor(const Problem& batch, Multiply* multiply, FactorPanel* factor_panel,
                   void* memory, const Queue& queue);

}  // namespace kiln::cuda::residues
