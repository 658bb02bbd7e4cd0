#pragma once

// All of `Kiln::cuda`, which needs no Kokkos.

#include <kiln/cuda/compatibility.hpp>
#include <kiln/cuda/interface.hpp>
