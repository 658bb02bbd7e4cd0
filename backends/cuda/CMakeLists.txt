# These targets do not link Kokkos, so they bypass nvcc_wrapper and keep their own architectures.

# Kernels for exactly compute capability 9.0.
add_library(kiln_cuda_sm90 OBJECT cholesky/sm90.cu gemm/sm90.cu gemm/sm90_launch.cu)
set_target_properties(kiln_cuda_sm90 PROPERTIES CUDA_ARCHITECTURES 90a-real)
set_source_files_properties(gemm/sm90.cu PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)

# Kernels for exactly compute capability 10.0.
add_library(kiln_cuda_sm100 OBJECT
  cholesky/sm100.cu gemm/sm100.cu gemv/sm100.cu scan/sm100.cu sum/sm100.cu)
set_target_properties(kiln_cuda_sm100 PROPERTIES CUDA_ARCHITECTURES 100a-real)

# Everything else. The PTX for 8.0 serves any device without machine code here.
add_library(kiln_cuda
  $<TARGET_OBJECTS:kiln_cuda_sm90> $<TARGET_OBJECTS:kiln_cuda_sm100>
  check/cholesky.cpp check/gemm.cpp check/gemv.cpp check/sum_and_scan.cpp check/trials.cpp
  check/update.cpp
  cholesky/blocked.cu cholesky/enqueue.cpp cholesky/one_tile.cu cholesky/registers.cu
  cholesky/regroup.cu cholesky/select.cpp cholesky/update.cu
  gemm/arguments.cpp gemm/enqueue.cpp gemm/pack.cu gemm/parts.cu gemm/plan.cpp gemm/select.cpp
  gemm/sm90_cost.cpp gemm/sm100_cost.cpp gemm/tensor_map.cpp
  gemv/gemv.cu gemv/select.cpp
  runtime/attributes.cpp runtime/borrow.cpp runtime/capability.cpp runtime/device.cpp
  runtime/select.cpp
  scan/scan.cu scan/select.cpp
  solve/enqueue.cpp solve/logdet.cu solve/select.cpp solve/staged.cu solve/tiles.cu
  sum/select.cpp sum/sum.cu)
set_target_properties(kiln_cuda PROPERTIES CUDA_ARCHITECTURES "80;90a-real;100a-real")
if(KILN_QUICK_TEST_BUILD)
  # The code for 10.0 takes every branch that the code for 9.0 would.
  set_target_properties(kiln_cuda PROPERTIES CUDA_ARCHITECTURES "80;100a-real")
endif()

foreach(target kiln_cuda kiln_cuda_sm90 kiln_cuda_sm100)
  kiln_compile_settings(${target})
  kiln_keep_ieee(${target})
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ${KILN_CUDA_ON_DEMAND})
  target_include_directories(${target} PRIVATE . include)
  target_link_libraries(${target} PUBLIC Kiln::base CUDA::cudart)
endforeach()

# The tests check the PTX that ships. It is kept with or without them, so that turning them on
# compiles nothing again.
if(PROJECT_IS_TOP_LEVEL OR KILN_BUILD_TESTS)
  get_target_property(sources kiln_cuda SOURCES)
  get_target_property(own_sources kiln_cuda_sm100 SOURCES)
  list(APPEND sources ${own_sources})
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_target_properties(kiln_cuda PROPERTIES KILN_KEPT_SOURCES "${sources}")
  foreach(source IN LISTS sources)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/kept/${source})
    file(MAKE_DIRECTORY ${folder})
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS --keep --keep-dir=${folder})
  endforeach()
endif()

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
