# These targets do not link Kokkos, so they bypass nvcc_wrapper and keep their own architectures.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
add_library(kiln_cuda)

function(kiln_cuda_settings target architectures)
  kiln_compile_settings(${target})
  kiln_keep_ieee(${target})
  set_target_properties(${target} PROPERTIES
    CUDA_ARCHITECTURES "${architectures}" EXCLUDE_FROM_ALL ${KILN_CUDA_ON_DEMAND})
  target_include_directories(${target} PRIVATE . include)
  target_link_libraries(${target} PUBLIC Kiln::base CUDA::cudart)
  kiln_optimise_lightly(${target})
endfunction()

# Takes the files NAME.cu and NAME/*.cu from the sources, and compiles them for one architecture. With
# none, they are left out.
function(kiln_cuda_architecture name architecture)
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "/${name}(/.*)?\\.cu$")
  list(REMOVE_ITEM sources ${own})
  set(sources ${sources} PARENT_SCOPE)
  if(NOT architecture)
    return()
  endif()
  set(${name}_sources ${own} PARENT_SCOPE)
  add_library(kiln_cuda_${name} OBJECT ${own})
  kiln_cuda_settings(kiln_cuda_${name} ${architecture})
  target_sources(kiln_cuda PRIVATE $<TARGET_OBJECTS:kiln_cuda_${name}>)
endfunction()

set(sm100)
if(KILN_HAS_SM100)
  set(sm100 100a-real)
else()
  target_compile_definitions(kiln_cuda PRIVATE KILN_WITHOUT_SM100)
endif()
kiln_cuda_architecture(sm90 90a-real)
kiln_cuda_architecture(sm100 "${sm100}")
set_source_files_properties(gemm/sm90/kernel.cu PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)

# Everything else. The PTX for 8.0 serves any device without machine code here.
target_sources(kiln_cuda PRIVATE ${sources})
if(KILN_QUICK_TEST_BUILD AND KILN_HAS_SM100)
  # The code for 10.0 takes every branch that the code for 9.0 would. `tests/run -L cuda12` has 8.0.
  kiln_cuda_settings(kiln_cuda 100a-real)
else()
  set(architectures 80 90a-real ${sm100})
  kiln_cuda_settings(kiln_cuda "${architectures}")
endif()

# The tests check the PTX that ships, and the assembler's report on it. Both are kept with or without
# the tests, so that turning them on compiles nothing again.
if(KILN_HAS_SM100 AND (PROJECT_IS_TOP_LEVEL OR KILN_BUILD_TESTS))
  list(APPEND sources ${sm100_sources})
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_target_properties(kiln_cuda PROPERTIES KILN_KEPT_SOURCES "${sources}")
  foreach(source IN LISTS sources)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/kept/${source})
    file(MAKE_DIRECTORY ${folder})
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS --keep --keep-dir=${folder} -Xptxas=-v)
  endforeach()
  set_target_properties(kiln_cuda kiln_cuda_sm100 PROPERTIES
    CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/scripts/keep-report)
endif()

kiln_headers(kiln_cuda include)
kiln_export(cuda)

# An application on a host-only Kokkos must start on machines without the CUDA runtime.
if(KILN_HAS_KOKKOS AND Kokkos_ENABLE_CUDA)
  target_include_directories(kiln_kiln PRIVATE kokkos)
  target_link_libraries(kiln_kiln PUBLIC Kiln::cuda)
  target_compile_definitions(kiln_kiln PUBLIC KILN_HAS_CUDA)
endif()
