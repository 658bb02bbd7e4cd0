# Checks of the code for 8.0, 8.6 and 12.x that need no GPU.

kiln_test_program(kiln_shared_memory_tests SOURCES shared_memory.cpp LINK Kiln::cuda GTest::gtest_main)
target_include_directories(kiln_shared_memory_tests PRIVATE ${backend_dir})

add_test(NAME Architectures.Choice COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/Choice.cmake)

# The bytes that a file's kernels may spill. Those for floats in this one do so as on 9.0,
# and would otherwise have as few as half the resident blocks.
set(cholesky/one_tile.cu 36)

get_target_property(sources kiln_cuda KILN_KEPT_SOURCES)
list(FILTER sources EXCLUDE REGEX "/sm100")
foreach(source IN LISTS sources)
  set(arguments -DARCHITECTURES=sm_80,sm_86,sm_120)
  if(source MATCHES "/sm120")
    set(arguments -DARCHITECTURES=sm_120f -DINSTRUCTION=cvt.rn.f16x2.e2m1x2)
  endif()
  add_test(NAME Architectures.${source} COMMAND ${CMAKE_COMMAND}
    -DFOLDER=${PROJECT_BINARY_DIR}/backends/cuda/kept/${source} ${arguments} -DSPILL=0${${source}}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/Report.cmake)
endforeach()
