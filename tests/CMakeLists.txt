find_package(GTest)
if(NOT GTest_FOUND)
  message(FATAL_ERROR "The tests need GoogleTest (Debian: libgtest-dev), or set KILN_BUILD_TESTS=OFF.")
endif()

find_package(ZLIB REQUIRED)

option(KILN_UNITY_TESTS "Compile the tests in a few large files: quicker on few cores" OFF)
if(KILN_UNITY_TESTS)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

add_custom_target(kiln_all_tests)
set(backend_dir ${PROJECT_SOURCE_DIR}/backends/cuda)

function(kiln_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} kiln_support GTest::gtest)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  kiln_compile_settings(${name})
  kiln_compile_quickly(${name})
  add_dependencies(kiln_all_tests ${name})
endfunction()

# Cases that several programs run, compiled once.
function(kiln_case_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_library(${name} OBJECT ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_LINK} kiln_support GTest::gtest)
  target_include_directories(${name} PRIVATE ${backend_dir})
  kiln_compile_settings(${name})
  if(name STREQUAL "kiln_cases")
    kiln_optimise_lightly(${name})
  else()
    kiln_compile_quickly(${name})
  endif()
endfunction()

# Finds the sources in these folders of tests/, where OPERATION stands for each operation's.
function(kiln_test_sources out)
  set(operations_dir ${PROJECT_SOURCE_DIR}/core/include/kiln/ops)
  file(GLOB operations CONFIGURE_DEPENDS RELATIVE ${operations_dir} ${operations_dir}/*)
  set(patterns)
  foreach(operation IN LISTS operations)
    foreach(folder IN LISTS ARGN)
      string(REPLACE OPERATION ${operation} folder ${folder})
      list(APPEND patterns ${folder}/*.cpp ${folder}/*.cu)
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

include(Manual.cmake)

add_library(kiln_every_call STATIC support/every_call.cpp)
target_link_libraries(kiln_every_call PUBLIC kiln_support GTest::gtest)
kiln_compile_settings(kiln_every_call)
kiln_compile_quickly(kiln_every_call)

kiln_test_sources(sources cases OPERATION)
kiln_case_library(kiln_cases SOURCES ${sources} LINK kiln_every_call)

kiln_test_sources(sources base)
kiln_test_program(kiln_base_tests SOURCES ${sources} LINK GTest::gtest_main ZLIB::ZLIB)

if(KILN_HAS_KOKKOS)
  kiln_test_sources(sources kokkos OPERATION/kokkos)
  kiln_test_program(kiln_kokkos_tests
    SOURCES ${sources} released/cholesky.cpp released/products.cpp released/queries.cpp ${manual}/kokkos.cpp
    LINK kiln_cases kiln_kokkos_target)
  kiln_test_program(kiln_header_tests
    SOURCES compile/headers_only.cpp kokkos/main.cpp LINK Kokkos::kokkos)
  kiln_test_program(kiln_host_tests SOURCES host/backend.cpp LINK Kiln::host GTest::gtest_main)
  target_include_directories(kiln_host_tests PRIVATE ${PROJECT_SOURCE_DIR}/backends/host)
endif()

if(KILN_HAS_CUDA)
  kiln_test_sources(sources cuda/gpu OPERATION/gpu)
  kiln_case_library(kiln_cuda_cases SOURCES ${sources} LINK kiln_every_call Kiln::cuda)
  kiln_test_sources(sources cuda OPERATION/cuda)
  kiln_test_program(kiln_cuda_tests
    SOURCES ${sources} released/cuda.cpp released/headers.cpp ${manual}/cuda.cpp
    LINK kiln_cases kiln_cuda_cases kiln_cuda_target GTest::gtest_main)
  target_include_directories(kiln_cuda_tests PRIVATE ${backend_dir})
  set_target_properties(kiln_cuda_tests PROPERTIES CUDA_ARCHITECTURES 80)
  target_compile_definitions(kiln_cuda_tests PRIVATE $<$<NOT:$<BOOL:${KILN_HAS_SM100}>>:KILN_WITHOUT_SM100>)
  target_link_options(kiln_cuda_tests PRIVATE LINKER:--wrap=cudaDeviceGetAttribute)

  if(KILN_HAS_SM90 AND KILN_HAS_SM100)
    kiln_test_program(kiln_choices SOURCES released/choices.cpp LINK Kiln::cuda)
    add_test(NAME Released.Choices
             COMMAND sh -c [["$0" | diff "$1" -]] $<TARGET_FILE:kiln_choices>
                     ${CMAKE_CURRENT_SOURCE_DIR}/released/choices.txt)
    add_subdirectory(model)
  endif()
  if(KILN_HAS_SM100)
    add_subdirectory(probe)
  endif()
  # Its limits on spills are those of this assembler.
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13 AND KILN_CAPABILITIES STREQUAL "80;86;90;100;120")
    add_subdirectory(sm100)
    add_subdirectory(architectures)
  endif()

  if(KILN_HAS_KOKKOS AND NOT Kokkos_ENABLE_CUDA)
    kiln_test_program(kiln_adapter_tests
      SOURCES adapter/adapter.cpp
      LINK Kokkos::kokkos Kiln::cuda GTest::gtest_main)
    target_include_directories(kiln_adapter_tests PRIVATE ${backend_dir}/kokkos)
    target_link_options(kiln_adapter_tests PRIVATE LINKER:--wrap=cudaGetDevice)
  endif()
endif()

# Programs of their own, because cuBLAS and cuSOLVER take a while to load.
if(KILN_HAS_CUDA AND TARGET CUDA::cusolver)
  kiln_case_library(kiln_residual_cases
    SOURCES residuals/oracle.cu residuals/large.cpp LINK CUDA::cublas CUDA::cudart CUDA::cusolver)
  set_target_properties(kiln_residual_cases PROPERTIES CUDA_ARCHITECTURES "80;90-real")
  target_compile_options(kiln_residual_cases PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  kiln_test_program(kiln_residual_tests
    SOURCES cuda/targets.cpp
    LINK kiln_residual_cases kiln_cuda_target GTest::gtest_main)
  if(KILN_HAS_KOKKOS AND Kokkos_ENABLE_CUDA)
    kiln_test_program(kiln_kokkos_residual_tests
      SOURCES kokkos/main.cpp kokkos/targets.cpp
      LINK kiln_residual_cases kiln_kokkos_target)
  endif()
endif()

if(KILN_HAS_MPI AND TARGET kiln_mpi_support)
  kiln_test_program(kiln_mpi_tests
    SOURCES mpi/cholesky.cpp mpi/errors.cpp mpi/main.cpp mpi/manners.cpp mpi/vectors.cpp
            released/mpi.cpp ${manual}/mpi.cpp
    LINK kiln_mpi_support kiln_kokkos_target)
elseif(KILN_HAS_MPI)
  add_test(NAME Mpi COMMAND ${CMAKE_COMMAND} -E echo "ScaLAPACK was not found")
  set_tests_properties(Mpi PROPERTIES LABELS mpi SKIP_REGULAR_EXPRESSION "not found")
endif()

add_subdirectory(compile)
if(TARGET kiln_hosts)
  add_subdirectory(bindings)
endif()

set(discovery ${CMAKE_CURRENT_BINARY_DIR}/DiscoverBuilt.cmake)
file(WRITE ${discovery} "include([[${CMAKE_CURRENT_SOURCE_DIR}/Discover.cmake]])\n"
                        "set(mpiexec [[${MPIEXEC_EXECUTABLE}]])\n"
                        "kiln_discover([[${PROJECT_BINARY_DIR}/bin]])\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${discovery})
