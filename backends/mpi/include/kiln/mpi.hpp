#pragma once

// Sum, dot product, scan and Cholesky across the ranks of a communicator. CMake: link Kiln::mpi.
//
// Every call is collective, and returns when its results are ready. If it throws, it throws the
// same on every rank.

#include <kiln/mpi/cholesky.hpp>
#include <kiln/mpi/cholesky_logdet.hpp>
#include <kiln/mpi/cholesky_solve.hpp>
#include <kiln/mpi/dot.hpp>
#include <kiln/mpi/scan.hpp>
#include <kiln/mpi/sum.hpp>
