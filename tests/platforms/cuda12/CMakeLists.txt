# Compiles the CUDA backend, and Kiln and every public call for Kokkos::Cuda, with the oldest nvcc that Kiln
# takes. Nothing is run.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 90-virtual)
project(KilnOnCuda12 CXX CUDA)
include(../Platform.cmake)

use_kokkos_headers(CUDA Cuda "#define KOKKOS_ARCH_HOPPER\n#define KOKKOS_ARCH_HOPPER90\n#define KOKKOS_ARCH_NVIDIA_GPU 90")
target_compile_options(Kokkos::kokkos INTERFACE --extended-lambda)

set(KILN_ENABLE_CUDA ON CACHE STRING "")
set(KILN_CUDA_ARCHITECTURES "80;90" CACHE STRING "")
add_subdirectory(${kiln_root} kiln EXCLUDE_FROM_ALL)
add_custom_target(cuda_backend ALL DEPENDS kiln_cuda)
# For speed, the generic kernels are compiled for 8.0 alone, and little is optimised. This assembler
# crashes on the kernels for sm_90a at -O0.
set_target_properties(kiln_cuda PROPERTIES CUDA_ARCHITECTURES 80-virtual)
target_compile_options(kiln_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcicc=-O1;-Xptxas=-O0>")

# Debian does not ship Kokkos's nvcc_wrapper, and CMake 3.25.1 knows no C++20 for nvcc.
compile_every_call(cuda12 cu)
set_property(TARGET every_call PROPERTY CUDA_STANDARD)
target_compile_options(every_call PRIVATE -std=c++20 -Xcicc=-O0)
