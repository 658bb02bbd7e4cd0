# Released headers that have been merged into others. Each becomes a file that includes its successor.
function(kiln_forward successor)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/forwarded/kiln/${header}.hpp
         CONTENT "#pragma once\n\n#include <kiln/${successor}.hpp>\n")
  endforeach()
endfunction()

kiln_forward(base/problems base/checks base/cholesky_problems base/update_problem)
kiln_forward(options base/simd)
kiln_forward(host/backend host/loops)
kiln_forward(cuda/cuda
  cuda/cholesky cuda/cholesky_logdet cuda/cholesky_solve cuda/gemm cuda/gemv cuda/runtime cuda/scan
  cuda/self_check cuda/sum cuda/summands cuda/update)
