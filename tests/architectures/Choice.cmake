# cmake -P Choice.cmake
#
# Checks which compute capabilities a build takes, from what it is given.
cmake_minimum_required(VERSION 3.25)

# expect("80;90" VARIABLE=VALUE...), with commas in place of a value's semicolons.
function(expect capabilities)
  set(KILN_CUDA_ARCHITECTURES AUTO)
  set(CMAKE_CUDA_COMPILER_VERSION 13.0)
  foreach(setting IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.*)$" setting "${setting}")
    string(REPLACE , ";" ${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
  endforeach()
  include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/Architectures.cmake)
  if(NOT KILN_CAPABILITIES STREQUAL capabilities)
    message(SEND_ERROR "${ARGN} gave ${KILN_CAPABILITIES}, and not ${capabilities}")
  endif()
endfunction()

set(all "80;86;90;100;120")
expect("${all}")
expect("80;86;90" CMAKE_CUDA_COMPILER_VERSION=12.2)
expect(80 Kokkos_ARCH=ZEN3,AMPERE80)
expect(103 Kokkos_ARCH=BLACKWELL103)
expect(89 Kokkos_ARCH_ADA89=ON)
expect("${all}" Kokkos_ARCH=HOPPER90 KILN_BUILD_TESTS=ON)
expect("${all}" Kokkos_ARCH=HOPPER90 kiln_given_architectures=all-major)
expect("86;90;120" Kokkos_ARCH=AMPERE80 kiln_given_architectures=120f,70,90a-real,86-virtual,90)
expect(89 kiln_given_architectures=native CMAKE_CUDA_ARCHITECTURES_NATIVE=89-real)
# CMake's own default, in an application that has enabled CUDA.
expect(90 kiln_given_architectures=75 Kokkos_ARCH=HOPPER90)
expect("${all}" kiln_given_architectures=75)
expect(100 kiln_given_architectures=80 KILN_CUDA_ARCHITECTURES=100)
expect("${all}" kiln_given_architectures=80 KILN_CUDA_ARCHITECTURES=all)
