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

# Takes the files NAME.cu and NAME/*.cu from the sources, and compiles them for one architecture if it is
# wanted. Otherwise runtime/absent.cpp stands in.
function(kiln_cuda_architecture name architecture)
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "/${name}(/.*)?\\.cu$")
  list(REMOVE_ITEM sources ${own})
  set(sources ${sources} PARENT_SCOPE)
  string(REGEX REPLACE "^sm([0-9]+)a?$" "SM\\1" capitals ${name})
  if(NOT KILN_HAS_${capitals})
    set_property(SOURCE runtime/absent.cpp runtime/capability.cpp APPEND
                 PROPERTY COMPILE_DEFINITIONS KILN_WITHOUT_${capitals})
    return()
  endif()
  set(${name}_sources ${own} PARENT_SCOPE)
  add_library(kiln_cuda_${name} OBJECT ${own})
  kiln_cuda_settings(kiln_cuda_${name} ${architecture})
  target_sources(kiln_cuda PRIVATE $<TARGET_OBJECTS:kiln_cuda_${name}>)
endfunction()

# The code for the 10.x family runs on a B200 and a B300. Only the B200 has products of bytes.
set(family_100 100f-real)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.9)
  set(family_100 100a-real)
  set_property(SOURCE runtime/capability.cpp APPEND PROPERTY COMPILE_DEFINITIONS KILN_WITHOUT_FAMILIES)
endif()

kiln_cuda_architecture(sm90 90a-real)
kiln_cuda_architecture(sm100 ${family_100})
kiln_cuda_architecture(sm100a 100a-real)
kiln_cuda_architecture(sm120 120f-real)
set_source_files_properties(gemm/sm90/kernel.cu PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)

# Everything else is generic. Capabilities 9.0 and 10.x have code of their own, and that of all the others
# is assembled from the PTX for 8.0. The oldest PTX also serves later devices that have no machine code here.
set(architectures)
set(from_80)
foreach(capability IN LISTS KILN_CAPABILITIES)
  if(capability MATCHES "^10[03]$")
    list(APPEND architectures ${family_100})
  elseif(NOT capability EQUAL 90)
    list(APPEND from_80 -gencode=arch=compute_80,code=sm_${capability})
  elseif(NOT (KILN_QUICK_TEST_BUILD AND KILN_HAS_SM100))
    # For a quick build, the code for 10.x takes every branch that the code for 9.0 would.
    list(APPEND architectures 90a-real)
  endif()
endforeach()
list(REMOVE_DUPLICATES architectures)
list(GET KILN_CAPABILITIES 0 oldest)
if(from_80)
  list(APPEND architectures 80-virtual)
  set(oldest 80)
else()
  list(TRANSFORM architectures REPLACE "[af]-real" "" AT 0)
endif()
target_sources(kiln_cuda PRIVATE ${sources})
target_compile_options(kiln_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${from_80}>")
set_property(SOURCE runtime/capability.cpp APPEND PROPERTY COMPILE_DEFINITIONS KILN_OLDEST_CAPABILITY=${oldest})
kiln_cuda_settings(kiln_cuda "${architectures}")
set_target_properties(kiln_cuda PROPERTIES KILN_GENERIC_SOURCES "${sources}")

# The tests check the PTX that ships, and the assembler's report on it. Both are kept with or without
# the tests, so that turning them on compiles nothing again.
if(KILN_HAS_SM100 AND KILN_HAS_SM120 AND (PROJECT_IS_TOP_LEVEL OR KILN_BUILD_TESTS))
  list(APPEND sources ${sm100_sources} ${sm100a_sources} ${sm120_sources})
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_target_properties(kiln_cuda PROPERTIES KILN_KEPT_SOURCES "${sources}")
  foreach(source IN LISTS sources)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/kept/${source})
    file(MAKE_DIRECTORY ${folder})
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS --keep --keep-dir=${folder} -Xptxas=-v)
  endforeach()
  set_target_properties(kiln_cuda kiln_cuda_sm100 kiln_cuda_sm100a kiln_cuda_sm120 PROPERTIES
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
