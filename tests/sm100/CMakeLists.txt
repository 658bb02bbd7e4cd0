# Checks of Blackwell's code that need no GPU.

set(KILN_CUTLASS_INCLUDE "$ENV{KILN_CUTLASS_INCLUDE}" CACHE PATH "CUTLASS's headers, for one test")
kiln_test_program(kiln_sm100_tests SOURCES fit.cpp LINK Kiln::cuda GTest::gtest_main)
target_include_directories(kiln_sm100_tests PRIVATE ${backend_dir})
if(EXISTS "${KILN_CUTLASS_INCLUDE}/cute/arch/mma_sm100_desc.hpp")
  target_sources(kiln_sm100_tests PRIVATE cutlass.cpp)
  target_include_directories(kiln_sm100_tests SYSTEM
    PRIVATE ${KILN_CUTLASS_INCLUDE} ${CUDAToolkit_TARGET_DIR}/include/cccl)
elseif(KILN_CUTLASS_INCLUDE)
  message(FATAL_ERROR "KILN_CUTLASS_INCLUDE (${KILN_CUTLASS_INCLUDE}) lacks the headers of CUTLASS 4.")
else()
  add_test(NAME Sm100Cutlass COMMAND ${CMAKE_COMMAND} -E echo "KILN_CUTLASS_INCLUDE is not set")
  set_tests_properties(Sm100Cutlass PROPERTIES LABELS sm100 SKIP_REGULAR_EXPRESSION "not set")
endif()

set(tensor_memory
  tcgen05.commit tcgen05.wait::ld tcgen05.fence::before_thread_sync tcgen05.fence::after_thread_sync)
set(gemm/sm100/kernel.cu
  ALL ${tensor_memory} tcgen05.ld.sync.aligned.32x32b .multicast::cluster
  KERNELS "half|bfloat16" ALSO tcgen05.ld.sync.aligned.16x256b cp.async.bulk.tensor.2d.global)
set(cholesky/tiles/sm100.cu KERNELS tiles_kernel.*TensorProduct ALSO ${tensor_memory} .kind::f16 tcgen05.ld.sync.aligned.16x256b)
set(cholesky/residues/sm100a.cu ALL ${tensor_memory} .kind::i8 tcgen05.ld.sync.aligned.16x256b)
set(nvfp4_gemm/sm100/launch.cu KERNELS weights_kernel ALSO ${tensor_memory} cp.async.bulk.tensor.2d)
set(update/sm100.cu ${cholesky/tiles/sm100.cu})
set(batched_gemm/tiles/sm100.cu ${cholesky/tiles/sm100.cu})
set(syrk/tiles/sm100.cu ${cholesky/tiles/sm100.cu})
set(triangular/tiles/sm100.cu ${cholesky/tiles/sm100.cu})
set(gemv/sm100.cu ALL cvt.rn.f16x2.e2m1x2 KERNELS ProductILi4E ALSO ld.global.L1::no_allocate.v8.b32)
# The sums of 8-bit integers spill a little.
set(sum/sm100.cu ALL ld.global.v8.b32 SPILL 36)
# A scan's loads are as wide as its stores only where x is as wide as y.
set(scan/sm100.cu ALL st.global.v8.b32 KERNELS "ConfigE(ff|dd|ii|ll|jj|mm)E" ALSO ld.global.v8.b32)
# These serve every card, and give up a few registers so that more blocks are resident.
set(cholesky/one_tile.cu SPILL 44)
set(cholesky/registers.cu SPILL 48)
set(segmented/row_sums.cu SPILL 20)
set(segmented/segments.cu SPILL 8)
set(triangular/chains/kernel.cu SPILL 20)
set(triangular/fragments.cu SPILL 16)
# On 10.0 these only stand in for a retired kernel.
set(cholesky/tiles/sm80.cu SPILL 4)
set(triangular/tiles/sm80.cu SPILL 36)

# The library's own compilation keeps its PTX and its report, so what is checked is what ships.
get_target_property(sources kiln_cuda KILN_KEPT_SOURCES)
list(FILTER sources EXCLUDE REGEX "/sm120")
foreach(source IN LISTS sources)
  cmake_parse_arguments(arg "" "KERNELS;SPILL" "ALL;ALSO" SPILL 0 KERNELS . ${${source}})
  list(JOIN arg_ALL , all)
  list(JOIN arg_ALSO , also)
  set(folder ${PROJECT_BINARY_DIR}/backends/cuda/kept/${source})
  add_test(NAME Sm100Assembly.${source} COMMAND ${CMAKE_COMMAND}
    -DFOLDER=${folder} -DKERNELS=${arg_KERNELS}
    -DALL=${all} -DALSO=${also} -DSPILL=${arg_SPILL} -P ${CMAKE_CURRENT_SOURCE_DIR}/Assemble.cmake)
  set_tests_properties(Sm100Assembly.${source} PROPERTIES LABELS sm100)
endforeach()

# The toolkit's disassembler is a package of its own in some installations.
find_program(KILN_CUOBJDUMP cuobjdump HINTS ${CUDAToolkit_BIN_DIR} DOC "With nvdisasm beside it, for one test")
if(KILN_CUOBJDUMP)
  add_test(NAME Sm100MachineCode COMMAND ${CMAKE_COMMAND} -DCUOBJDUMP=${KILN_CUOBJDUMP}
    "-DOBJECTS=$<TARGET_OBJECTS:kiln_cuda_sm100>" -P ${CMAKE_CURRENT_SOURCE_DIR}/MachineCode.cmake)
else()
  add_test(NAME Sm100MachineCode COMMAND ${CMAKE_COMMAND} -E echo "cuobjdump was not found")
  set_tests_properties(Sm100MachineCode PROPERTIES SKIP_REGULAR_EXPRESSION "not found")
endif()
set_tests_properties(Sm100MachineCode PROPERTIES LABELS sm100)
