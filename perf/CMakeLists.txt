find_package(benchmark)
if(NOT benchmark_FOUND)
  message(FATAL_ERROR "The performance suite needs Google Benchmark (Debian: libbenchmark-dev), "
                      "or set KILN_BUILD_PERF=OFF.")
endif()

# Objects, since nothing refers to an operation's file by name.
file(GLOB sources CONFIGURE_DEPENDS *.cpp suite/*.cpp)
add_library(kiln_suite OBJECT ${sources})
target_include_directories(kiln_suite PUBLIC .)
target_link_libraries(kiln_suite PUBLIC kiln_support benchmark::benchmark)
kiln_compile_settings(kiln_suite)
kiln_optimise_lightly(kiln_suite)

add_custom_target(kiln_all_perf)

function(kiln_perf_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} kiln_suite)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  kiln_compile_settings(${name})
  add_dependencies(kiln_all_perf ${name})
endfunction()

if(KILN_HAS_CUDA)
  add_library(kiln_cuda_machine STATIC
    cuda/cub.cu cuda/cublas.cpp cuda/cublas_family.cpp cuda/cusolver.cpp
    cuda/limits.cu cuda/machine.cu)
  set_target_properties(kiln_cuda_machine PROPERTIES CUDA_ARCHITECTURES "80;90-real")
  if(KILN_QUICK_TEST_BUILD)
    set_target_properties(kiln_cuda_machine PROPERTIES CUDA_ARCHITECTURES 80)
  elseif(KILN_HAS_SM100)
    set_property(TARGET kiln_cuda_machine APPEND PROPERTY CUDA_ARCHITECTURES 100-real)
  endif()
  target_link_libraries(kiln_cuda_machine
    PUBLIC kiln_suite CUDA::cudart PRIVATE kiln_cuda_target CUDA::cublas CUDA::cublasLt CUDA::cusolver)
  kiln_compile_settings(kiln_cuda_machine)
  kiln_compile_quickly(kiln_cuda_machine)
  kiln_perf_program(kiln_cuda_perf SOURCES cuda/main.cpp LINK kiln_cuda_machine kiln_cuda_target)
endif()

if(TARGET kiln_mpi_support)
  kiln_perf_program(kiln_mpi_perf SOURCES mpi/contest.cpp mpi/main.cpp LINK kiln_mpi_support benchmark::benchmark)
  if(KILN_HAS_CUDA AND Kokkos_ENABLE_CUDA)
    target_link_libraries(kiln_mpi_perf PRIVATE CUDA::cusolver)
  endif()
endif()

set(on_kokkos
  kokkos/batched_peers.cpp kokkos/kalman.cpp kokkos/main.cpp kokkos/peers.cpp
  kokkos/refined.cpp kokkos/segmented_peers.cpp)
if(KILN_HAS_KOKKOS AND KILN_HAS_CUDA AND Kokkos_ENABLE_CUDA)
  kiln_perf_program(kiln_kokkos_cuda_perf
    SOURCES ${on_kokkos} LINK kiln_cuda_machine kiln_kokkos_target)
elseif(KILN_HAS_KOKKOS AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  kiln_perf_program(kiln_host_perf
    SOURCES kokkos/blas_peers.cpp kokkos/host_machine.cpp ${on_kokkos}
    LINK kiln_kokkos_target)
endif()

# It opens both libraries itself, since they have the same names.
if(TARGET Kiln::lapack)
  add_executable(kiln_lapack_bench bindings/lapack.cpp)
  target_include_directories(kiln_lapack_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(kiln_lapack_bench PRIVATE Kiln::base ${CMAKE_DL_LIBS})
  target_link_options(kiln_lapack_bench PRIVATE $<TARGET_PROPERTY:kiln_lapack,INTERFACE_LINK_OPTIONS>)
  target_compile_definitions(kiln_lapack_bench PRIVATE KILN_LAPACK_LIBRARY="$<TARGET_FILE:kiln_lapack>")
  add_dependencies(kiln_lapack_bench kiln_lapack)
  kiln_compile_settings(kiln_lapack_bench)
endif()
