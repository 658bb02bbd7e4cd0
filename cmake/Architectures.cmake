# Decides what the CUDA backend is compiled for. Sets KILN_CAPABILITIES, as in "80;90", and KILN_HAS_SM90,
# KILN_HAS_SM100 and KILN_HAS_SM120 for the kernels that run on those alone.

# The compute capabilities from 8.0 on in a list such as CMAKE_CUDA_ARCHITECTURES.
function(kiln_capabilities_in out)
  set(found)
  foreach(entry IN LISTS ARGN)
    if(entry STREQUAL "native")
      kiln_capabilities_in(own ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
      list(APPEND found ${own})
    elseif(entry MATCHES "^([0-9]+)[af]?(-real|-virtual)?$" AND CMAKE_MATCH_1 GREATER_EQUAL 80)
      list(APPEND found ${CMAKE_MATCH_1})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES found)
  list(SORT found COMPARE NATURAL)
  set(${out} ${found} PARENT_SCOPE)
endfunction()

# An installed Kokkos has the list Kokkos_ARCH, and one in the same build has options.
function(kiln_capabilities_of_kokkos out)
  set(found)
  foreach(name AMPERE80 AMPERE86 AMPERE87 ADA89 HOPPER90 BLACKWELL100 BLACKWELL103 BLACKWELL120 BLACKWELL121)
    if(Kokkos_ARCH_${name} OR name IN_LIST Kokkos_ARCH)
      string(REGEX MATCH "[0-9]+" capability ${name})
      list(APPEND found ${capability})
    endif()
  endforeach()
  set(${out} ${found} PARENT_SCOPE)
endfunction()

set(KILN_CAPABILITIES)
if(KILN_CUDA_ARCHITECTURES STREQUAL "AUTO")
  kiln_capabilities_in(KILN_CAPABILITIES ${kiln_given_architectures})
  # The tests and the benchmarks pose as other devices.
  if(NOT KILN_CAPABILITIES AND NOT kiln_given_architectures MATCHES "^all"
     AND NOT KILN_BUILD_TESTS AND NOT KILN_BUILD_PERF)
    kiln_capabilities_of_kokkos(KILN_CAPABILITIES)
  endif()
elseif(NOT KILN_CUDA_ARCHITECTURES STREQUAL "all")
  kiln_capabilities_in(KILN_CAPABILITIES ${KILN_CUDA_ARCHITECTURES})
  if(NOT KILN_CAPABILITIES)
    message(FATAL_ERROR "KILN_CUDA_ARCHITECTURES is \"${KILN_CUDA_ARCHITECTURES}\". It must be AUTO, all, "
                        "or a list of compute capabilities from 80 on, as in \"80;90\".")
  endif()
endif()

set(nvcc ${CMAKE_CUDA_COMPILER_VERSION})
if(NOT KILN_CAPABILITIES)
  set(KILN_CAPABILITIES 80 86 90)
  if(nvcc VERSION_GREATER_EQUAL 12.8)
    list(APPEND KILN_CAPABILITIES 100 120)
  else()
    message(STATUS "Kiln: nvcc ${nvcc} has no sm_100a, so the rows kiln::cuda::sm100::* are off, "
                   "and a B200 gets the kernels of an A100. They need 12.8.")
  endif()
endif()

set(KILN_HAS_SM90 OFF)
set(KILN_HAS_SM100 OFF)
set(KILN_HAS_SM120 OFF)
if(90 IN_LIST KILN_CAPABILITIES)
  set(KILN_HAS_SM90 ON)
endif()
if(100 IN_LIST KILN_CAPABILITIES OR 103 IN_LIST KILN_CAPABILITIES)
  set(KILN_HAS_SM100 ON)
endif()
if(KILN_CAPABILITIES MATCHES "(^|;)12[0-9]" AND nvcc VERSION_GREATER_EQUAL 12.9)
  set(KILN_HAS_SM120 ON)
endif()
if(KILN_CAPABILITIES MATCHES "1[02][0-9]" AND nvcc VERSION_LESS 12.9)
  message(STATUS "Kiln: nvcc ${nvcc} has no 256-bit accesses, sm_100f or sm_120f. So a B200's sum, scan and GEMV use "
                 "pairs of 128-bit accesses, a B300 gets an A100's kernels, and 12.x decodes NVFP4 as an A100 does. "
                 "They need 12.9.")
endif()
list(JOIN KILN_CAPABILITIES ", " text)
message(STATUS "Kiln: compute capabilities ${text}")
