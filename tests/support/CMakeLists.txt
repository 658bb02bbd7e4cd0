# Inputs, references and the drivers that run a problem; the tests and the benchmarks share them.
find_package(Threads REQUIRED)
find_package(LAPACK)
if(NOT LAPACK_FOUND)
  message(FATAL_ERROR "The tests and benchmarks need LAPACK (Debian: libopenblas-dev). "
                      "To build the library alone, set KILN_BUILD_TESTS and KILN_BUILD_PERF to OFF.")
endif()
find_package(ZLIB)
if(NOT ZLIB_FOUND)
  message(FATAL_ERROR "The tests and benchmarks need zlib (Debian: zlib1g-dev). "
                      "To build the library alone, set KILN_BUILD_TESTS and KILN_BUILD_PERF to OFF.")
endif()

add_library(kiln_support STATIC
  cholesky_reference.cpp families.cpp matrix_market.cpp reference.cpp text_file.cpp)
target_include_directories(kiln_support PUBLIC ..)
target_link_libraries(kiln_support PUBLIC Kiln::base LAPACK::LAPACK Threads::Threads PRIVATE ZLIB::ZLIB)
# By default icpx assumes that there are no NaNs, which the checks look for.
target_compile_options(kiln_support PUBLIC $<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise>)
kiln_compile_settings(kiln_support)

if(KILN_HAS_KOKKOS)
  add_library(kiln_kokkos_target STATIC kokkos_target.cpp)
  target_link_libraries(kiln_kokkos_target PUBLIC kiln_support Kiln::kiln)
  kiln_compile_settings(kiln_kokkos_target)
  kiln_optimise_lightly(kiln_kokkos_target)
endif()
if(KILN_HAS_CUDA)
  add_library(kiln_cuda_target STATIC cuda_target.cpp)
  target_link_libraries(kiln_cuda_target PUBLIC kiln_support Kiln::cuda)
  kiln_compile_settings(kiln_cuda_target)
  kiln_compile_quickly(kiln_cuda_target)
endif()
# The backend once more as it is for 8.0 alone, assembled for an H100 too, with its symbols hidden. The
# targets that pose as older devices run on it. A quick build has no GPU to run it on.
if(KILN_HAS_CUDA AND NOT KILN_QUICK_TEST_BUILD)
  set(backend ${PROJECT_SOURCE_DIR}/backends/cuda)
  get_target_property(sources kiln_cuda KILN_GENERIC_SOURCES)
  list(TRANSFORM sources PREPEND ${backend}/)
  add_library(kiln_cuda_80 SHARED ${sources} cuda_target.cpp)
  set_target_properties(kiln_cuda_80 PROPERTIES CUDA_ARCHITECTURES 80-virtual)
  target_compile_options(kiln_cuda_80 PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_80,code=sm_90>)
  target_compile_definitions(kiln_cuda_80
    PRIVATE KILN_WITHOUT_SM90 KILN_WITHOUT_SM100 KILN_WITHOUT_SM120 KILN_OLDEST_CAPABILITY=80 KILN_IS_ON_80
    INTERFACE KILN_HAS_BUILD_FOR_80)
  target_include_directories(kiln_cuda_80 PRIVATE .. ${backend} ${backend}/include)
  target_link_libraries(kiln_cuda_80 PRIVATE Kiln::base CUDA::cudart)
  target_link_options(kiln_cuda_80 PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cuda_80.map)
  kiln_compile_settings(kiln_cuda_80)
  kiln_keep_ieee(kiln_cuda_80)
  target_link_libraries(kiln_cuda_target PRIVATE kiln_cuda_80)
endif()
if(KILN_HAS_MPI AND KILN_SCALAPACK)
  add_library(kiln_mpi_support STATIC mpi_traffic.cpp)
  target_link_libraries(kiln_mpi_support PUBLIC kiln_support Kiln::mpi ${KILN_SCALAPACK})
  kiln_compile_settings(kiln_mpi_support)
endif()
