# A project of its own, built against an installed Kiln.
cmake_minimum_required(VERSION 3.25)
project(KilnExamples LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Kiln REQUIRED OPTIONAL_COMPONENTS mpi)
enable_testing()

foreach(example block_jacobi cholesky_qr csr_offsets factor_batch gaussian_process kalman_filter quantised_layer)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Kiln::kiln)
  if(NOT example STREQUAL "block_jacobi")
    add_test(NAME ${example} COMMAND ${example})
  endif()
endforeach()

if(TARGET Kiln::mpi)
  add_executable(sharded_batch sharded_batch.cpp)
  target_link_libraries(sharded_batch PRIVATE Kiln::mpi)
  add_test(NAME sharded_batch COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:sharded_batch>)
endif()

# A chain of 200 springs, and a real matrix if there is one to hand.
set(chain "%%MatrixMarket matrix coordinate real symmetric\n200 200 399\n1 1 2\n")
foreach(i RANGE 2 200)
  math(EXPR before "${i} - 1")
  string(APPEND chain "${i} ${before} -1\n${i} ${i} 2\n")
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/chain.mtx "${chain}")
add_test(NAME block_jacobi COMMAND block_jacobi chain.mtx)
if(EXISTS "$ENV{KILN_MATRICES}/494_bus.mtx")
  add_test(NAME block_jacobi_494_bus COMMAND block_jacobi $ENV{KILN_MATRICES}/494_bus.mtx)
endif()
