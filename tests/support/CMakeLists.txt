# Inputs, references and the drivers that run a problem; the tests and the benchmarks share them.
find_package(Threads REQUIRED)
find_package(LAPACK)
if(NOT LAPACK_FOUND)
  message(FATAL_ERROR "The tests and benchmarks need LAPACK (Debian: libopenblas-dev). "
                      "To build the library alone, set KILN_BUILD_TESTS and KILN_BUILD_PERF to OFF.")
endif()

add_library(kiln_support STATIC cholesky_reference.cpp families.cpp matrix_market.cpp reference.cpp)
target_include_directories(kiln_support PUBLIC ..)
target_link_libraries(kiln_support PUBLIC Kiln::base LAPACK::LAPACK Threads::Threads)
kiln_compile_settings(kiln_support)

if(KILN_HAS_KOKKOS)
  add_library(kiln_kokkos_target STATIC kokkos_target.cpp)
  target_link_libraries(kiln_kokkos_target PUBLIC kiln_support Kiln::kiln)
  kiln_compile_settings(kiln_kokkos_target)
endif()
if(KILN_HAS_CUDA)
  add_library(kiln_cuda_target STATIC cuda_target.cpp)
  target_link_libraries(kiln_cuda_target PUBLIC kiln_support Kiln::cuda)
  kiln_compile_settings(kiln_cuda_target)
endif()
