# Builds the tests for 64-bit Arm, on the distribution's Kokkos, and runs the short cases under qemu.
cmake_minimum_required(VERSION 3.25)
project(KilnOnArm CXX)
include(../Platform.cmake)
# Quick to compile, and with the fused multiply-adds that could change a sum's bits.
add_compile_options(-O1 -fexpensive-optimizations)

set(usr ${DEPS}/arm/usr)
set(lib ${usr}/lib/aarch64-linux-gnu)
list(APPEND CMAKE_PREFIX_PATH ${usr})
set(ZLIB_LIBRARY ${lib}/libz.a)
string(APPEND CMAKE_EXE_LINKER_FLAGS " -Wl,-rpath-link=${lib}")
target_include_directories(Kokkos::kokkos INTERFACE ${usr}/include/trilinos)
target_link_libraries(Kokkos::kokkos INTERFACE ${lib}/libtrilinos_kokkoscore.so)

set(KILN_ENABLE_CUDA OFF CACHE STRING "")
foreach(option BUILD_TESTS QUICK_TEST_BUILD UNITY_TESTS)
  set(KILN_${option} ON CACHE BOOL "")
endforeach()
set(BLA_VENDOR OpenBLAS)
list(APPEND CMAKE_LIBRARY_PATH ${lib}/openblas-serial)
add_subdirectory(${kiln_root} kiln EXCLUDE_FROM_ALL)
target_compile_options(kiln_host_neon PRIVATE -O3)
add_custom_target(programs ALL DEPENDS kiln_base_tests kiln_kokkos_tests kiln_host_tests)
# Kiln's own list of the cases would start each in a process of its own, and without qemu.
set_property(DIRECTORY ${kiln_root}/tests PROPERTY TEST_INCLUDE_FILES)

function(emulate name labels processor program filter)
  string(REPLACE ";" : filter "${filter}")
  add_test(NAME ${name} COMMAND qemu-aarch64 -cpu ${processor} -L /usr/aarch64-linux-gnu
           -E LD_LIBRARY_PATH=${lib}:${lib}/openblas-serial $<TARGET_FILE:${program}> --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 3000)
endfunction()

# SameBits covers the other targets. qemu cannot start the second process that Lifetime needs.
set(never Long* Large* Lifetime.NothingIsLeftAfterFinalize */portable */plain)
# These take a hundred times as long as on a processor, which comes to minutes.
set(slow *EverySizeEdge* *EveryFamily* *Large* *Deep* *Structured* *LikeTerms* *InfinitePivot* *FastMode* *TileEdge*
         *FourToAThousand* *RealMatrices* CholeskyShift.* CholeskyAccuracy.* Manners.* Reuse.*)
emulate(Arm.Base arm neoverse-n1 kiln_base_tests *)
emulate(Arm.Host arm neoverse-n1 kiln_host_tests *)
emulate(Arm.Cases arm neoverse-n1 kiln_kokkos_tests "-${never};${slow}")
emulate(Arm.WithoutDotProducts arm cortex-a72 kiln_kokkos_tests "Gemv.*/automatic;Checkpoint.*/automatic")
emulate(LongArm.SlowCases "arm;long" neoverse-n1 kiln_kokkos_tests "${slow}-${never}")

foreach(operation gemm cholesky)
  add_test(NAME FmaRate.${operation} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fma_rate.py
           $<FILTER:$<TARGET_OBJECTS:kiln_host_neon>,INCLUDE,/${operation}/> "add_patch|RowPanel|Factors")
  set_tests_properties(FmaRate.${operation} PROPERTIES LABELS arm)
endforeach()
