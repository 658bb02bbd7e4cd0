# Compiles Kiln and every public call for Kokkos::HIP, with Clang. Nothing is linked or run.
cmake_minimum_required(VERSION 3.25)
project(KilnOnHip CXX)
include(../Platform.cmake)

file(GLOB bitcode ${DEPS}/hip/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode)
use_kokkos_headers(HIP HIP "#define KOKKOS_ARCH_AMD_GPU \"gfx942\"\n#define KOKKOS_ARCH_AMD_GFX942")
target_include_directories(Kokkos::kokkos INTERFACE ${DEPS}/hip/usr/include)
target_compile_options(Kokkos::kokkos INTERFACE
  -xhip --rocm-path=${DEPS}/hip/usr --rocm-device-lib-path=${bitcode} -D__AMDGCN_WAVEFRONT_SIZE=64)

set(KILN_ENABLE_CUDA OFF CACHE STRING "")
add_subdirectory(${kiln_root} kiln EXCLUDE_FROM_ALL)
add_custom_target(host_backend ALL DEPENDS kiln_host)
compile_every_call(hip cpp)
# Relocatable device code stops at LLVM's bitcode, in a fraction of the time.
target_compile_options(every_call PRIVATE --offload-arch=gfx942 -fgpu-rdc)

# The hot kernels go on to optimised machine code.
set(sources cholesky.cpp gemm.cpp nvfp4.cpp triangular.cpp)
list(TRANSFORM sources PREPEND ${kiln_root}/core/src/)
add_library(hot OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(hot PRIVATE Kiln::host Kokkos::kokkos)
target_compile_options(hot PRIVATE "SHELL:-Xarch_device -O3")
add_test(NAME LongCompiles.HotKernels COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target hot)
set_tests_properties(LongCompiles.HotKernels PROPERTIES LABELS "hip;long" FIXTURES_SETUP hot RESOURCE_LOCK build)
foreach(architecture gfx90a gfx942)
  target_compile_options(hot PRIVATE --offload-arch=${architecture})
  add_test(NAME LongSpills.${architecture} COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/spills.py ${architecture} $<TARGET_OBJECTS:hot>)
  set_tests_properties(LongSpills.${architecture} PROPERTIES LABELS "hip;long" FIXTURES_REQUIRED hot)
endforeach()
