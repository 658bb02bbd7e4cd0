# No file needs a flag for its instructions, and none links Kokkos.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB microkernels CONFIGURE_DEPENDS */microkernels.cpp)

function(kiln_host_settings target)
  target_include_directories(${target} PRIVATE . include)
  target_link_libraries(${target} PUBLIC Kiln::base)
  kiln_compile_settings(${target})
  kiln_keep_ieee(${target})
  target_compile_options(${target} PRIVATE ${host_only})
endfunction()

# Compiles the microkernels again, on the vectors of simd/NAME.hpp.
function(kiln_instruction_set name)
  add_library(kiln_host_${name} OBJECT ${microkernels})
  kiln_host_settings(kiln_host_${name})
  target_compile_definitions(kiln_host_${name} PRIVATE KILN_SIMD=${name})
  target_sources(kiln_host PRIVATE $<TARGET_OBJECTS:kiln_host_${name}>)
endfunction()

set(host_only)
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper")
  set(host_only --host-only)
elseif(CMAKE_CXX_COMPILER MATCHES "hipcc[^/]*$")
  set(host_only -xc++)
endif()
add_library(kiln_host STATIC ${sources})
kiln_host_settings(kiln_host)

# Compilers that imitate GCC or Clang, or that also compile for a GPU, get the generic vectors alone.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_FLAGS ${host_only})
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
function(kiln_processor name condition)
  check_cxx_source_compiles("
#if !(${condition}) || !defined(__GNUC__) || defined(__CUDACC__) || defined(__HIPCC__) || defined(__NVCOMPILER) || defined(__INTEL_COMPILER)
#error
#endif" KILN_HOST_${name})
  if(KILN_HOST_${name})
    target_compile_definitions(kiln_host PUBLIC $<BUILD_INTERFACE:KILN_HOST_${name}>)
    foreach(instruction_set IN LISTS ARGN)
      kiln_instruction_set(${instruction_set})
    endforeach()
  endif()
endfunction()
kiln_processor(X86 "defined(__x86_64__)" avx2 avx512)
kiln_processor(ARM "defined(__AARCH64EL__) && defined(__ARM_NEON)" neon)
if(KILN_HOST_ARM)
  # A patch takes 31 of the 32 registers, so GCC's scheduling before it allocates them causes spills. Its
  # peepholes pair loads into LDP, which LLVM's model of a Neoverse V2 gives three dispatch slots, not two.
  target_compile_options(kiln_host_neon PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns;-fno-peephole2>")
endif()

kiln_headers(kiln_host include)
kiln_export(host)

target_link_libraries(kiln_kiln PUBLIC Kiln::host)
target_compile_definitions(kiln_kiln PUBLIC KILN_HAS_HOST)
