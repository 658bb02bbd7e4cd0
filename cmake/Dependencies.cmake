# Sets KILN_HAS_KOKKOS, KILN_HAS_KOKKOS_KERNELS, KILN_HAS_MPI, KILN_HAS_CUDA and KILN_CUDA_ON_DEMAND.

# Sets KILN_HAS_<part>, and fails if the part was asked for by name and is missing.
macro(kiln_settle part advice)
  set(KILN_HAS_${part} OFF)
  if(KILN_ENABLE_${part} AND (${ARGN}))
    set(KILN_HAS_${part} ON)
  elseif(KILN_ENABLE_${part} AND NOT KILN_ENABLE_${part} STREQUAL "AUTO")
    message(FATAL_ERROR "KILN_ENABLE_${part} is ${KILN_ENABLE_${part}}, but ${advice}")
  endif()
endmacro()

if(KILN_ENABLE_KOKKOS AND NOT TARGET Kokkos::kokkos)
  # No version: Kokkos 3 accepts only its own major version.
  find_package(Kokkos QUIET)
endif()
kiln_settle(KOKKOS "Kokkos was not found. Set Kokkos_ROOT." TARGET Kokkos::kokkos)

if(KILN_HAS_KOKKOS AND KILN_ENABLE_KOKKOS_KERNELS AND NOT TARGET Kokkos::kokkoskernels AND Kokkos_DIR)
  # Beside Kokkos or where the user points: a system-wide copy may be built for another Kokkos.
  find_package(KokkosKernels QUIET HINTS ${Kokkos_DIR}/..
               NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH NO_CMAKE_PACKAGE_REGISTRY)
endif()
kiln_settle(KOKKOS_KERNELS "Kokkos Kernels was not found. Set KokkosKernels_ROOT."
            KILN_HAS_KOKKOS AND TARGET Kokkos::kokkoskernels)

# FindMPI defines its target even when it fails, so the target alone proves nothing.
if(KILN_HAS_KOKKOS AND KILN_ENABLE_MPI AND NOT (MPI_CXX_FOUND AND TARGET MPI::MPI_CXX))
  if(PROJECT_IS_TOP_LEVEL)
    set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's old C++ bindings")
  endif()
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
endif()
kiln_settle(MPI "Kokkos or MPI 3 was not found. Set MPI_HOME." KILN_HAS_KOKKOS AND MPI_CXX_FOUND)
if(KILN_HAS_MPI AND (KILN_BUILD_TESTS OR KILN_BUILD_PERF OR KILN_BUILD_LAPACK))
  find_library(KILN_SCALAPACK NAMES scalapack scalapack-openmpi DOC "A ScaLAPACK for the MPI in use")
endif()

if(KILN_ENABLE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(kiln_given_architectures ${CMAKE_CUDA_ARCHITECTURES})
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
      set(kiln_given_architectures $ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 80)  # For CMake's compiler checks; each target names its own.
    endif()
    set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
    enable_language(CUDA)
    find_package(CUDAToolkit QUIET)
  endif()
endif()
kiln_settle(CUDA "nvcc 12.2 or later was not found. Set CMAKE_CUDA_COMPILER."
            CUDAToolkit_FOUND AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.2)
if(KILN_HAS_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Architectures.cmake)
endif()
if(Kokkos_ENABLE_CUDA AND KILN_ENABLE_CUDA AND NOT KILN_HAS_CUDA)
  message(WARNING "Kokkos has CUDA, but Kiln's CUDA backend needs nvcc 12.2 or later, which was not found. "
                  "Every call on Kokkos::Cuda will take the much slower portable path. "
                  "Set CMAKE_CUDA_COMPILER, or set KILN_ENABLE_CUDA=OFF to accept that.")
endif()

# Kokkos's own launcher, which hands C++ to nvcc, does not see the compiler behind another.
if(PROJECT_IS_TOP_LEVEL)
  find_program(KILN_CCACHE ccache DOC "The compiler cache, or OFF")
endif()
if(KILN_CCACHE)
  # In depend mode a miss costs no second run of the preprocessor.
  set(kiln_cached env CCACHE_DEPEND=1 ${KILN_CCACHE})
  if(NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER AND NOT Kokkos_ENABLE_CUDA)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${kiln_cached})
  endif()
  if(NOT DEFINED CMAKE_CUDA_COMPILER_LAUNCHER)
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${kiln_cached})
  endif()
endif()

# An application on a host-only Kokkos builds the CUDA backend only if it links Kiln::cuda.
set(KILN_CUDA_ON_DEMAND OFF)
if(NOT PROJECT_IS_TOP_LEVEL AND KILN_HAS_CUDA AND KILN_ENABLE_CUDA STREQUAL "AUTO"
   AND KILN_HAS_KOKKOS AND NOT Kokkos_ENABLE_CUDA)
  set(KILN_CUDA_ON_DEMAND ON)
endif()

if(NOT KILN_HAS_KOKKOS AND NOT KILN_HAS_CUDA)
  message(FATAL_ERROR "Kiln needs Kokkos (set Kokkos_ROOT), or nvcc 12.2 for the CUDA backend alone.")
endif()
message(STATUS "Kiln: Kokkos ${KILN_HAS_KOKKOS} ${Kokkos_VERSION} ${Kokkos_DEVICES}, "
               "Kokkos Kernels ${KILN_HAS_KOKKOS_KERNELS}, CUDA backend ${KILN_HAS_CUDA}, "
               "MPI ${KILN_HAS_MPI}")
