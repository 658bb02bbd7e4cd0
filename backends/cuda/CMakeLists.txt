# These targets do not link Kokkos, so they bypass nvcc_wrapper and keep their own architectures.

# Kernels for exactly compute capability 9.0.
add_library(kiln_cuda_sm90 OBJECT cholesky/sm90.cu gemm/sm90.cu gemm/sm90_launch.cu)
set_target_properties(kiln_cuda_sm90 PROPERTIES CUDA_ARCHITECTURES 90a-real)
set_source_files_properties(gemm/sm90.cu PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)

# Everything else. The PTX for 8.0 serves any device without machine code here.
add_library(kiln_cuda
  cholesky/blocked.cu cholesky/enqueue.cpp cholesky/one_tile.cu cholesky/registers.cu
  cholesky/regroup.cu cholesky/select.cpp cholesky/update.cu
  gemm/cost.cpp gemm/enqueue.cpp gemm/pack.cu gemm/parts.cu gemm/plan.cpp gemm/select.cpp
  gemm/tensor_map.cpp $<TARGET_OBJECTS:kiln_cuda_sm90>
  gemv/gemv.cu gemv/select.cpp
  runtime/borrow.cpp runtime/device.cpp
  scan/scan.cu scan/select.cpp
  sum/select.cpp sum/sum.cu)
set_target_properties(kiln_cuda PROPERTIES CUDA_ARCHITECTURES "80;90a-real;100a-real")

foreach(target kiln_cuda kiln_cuda_sm90)
  kiln_compile_settings(${target})
  target_include_directories(${target} PRIVATE . include)
  target_link_libraries(${target} PUBLIC Kiln::base CUDA::cudart)
endforeach()
kiln_headers(kiln_cuda include)
kiln_export(cuda)

# An application on a host-only Kokkos must start on machines without the CUDA runtime.
if(KILN_HAS_KOKKOS)
  kiln_headers(kiln_kiln kokkos)
  if(Kokkos_ENABLE_CUDA)
    target_link_libraries(kiln_kiln INTERFACE Kiln::cuda)
    target_compile_definitions(kiln_kiln INTERFACE KILN_HAS_CUDA)
  endif()
endif()
