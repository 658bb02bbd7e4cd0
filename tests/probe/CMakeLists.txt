# The program that tests/first-run tries each kernel with. Its own copies of Blackwell's kernels take the place
# of the library's, and have the assembler's checks on every access to tensor memory.

add_executable(kiln_probe EXCLUDE_FROM_ALL probe.cpp)
target_include_directories(kiln_probe PRIVATE ${backend_dir})
target_link_libraries(kiln_probe PRIVATE Kiln::cuda)
set_target_properties(kiln_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
kiln_compile_settings(kiln_probe)

foreach(part sm100 sm100a)
  get_target_property(sources kiln_cuda_${part} SOURCES)
  get_target_property(architectures kiln_cuda_${part} CUDA_ARCHITECTURES)
  list(TRANSFORM sources PREPEND ${backend_dir}/)
  add_library(kiln_checked_${part} OBJECT ${sources})
  target_include_directories(kiln_checked_${part} PRIVATE ${backend_dir} ${backend_dir}/include)
  target_link_libraries(kiln_checked_${part} PRIVATE Kiln::base CUDA::cudart)
  target_compile_options(kiln_checked_${part} PRIVATE -Xptxas=--g-tensor-memory-access-check)
  kiln_compile_settings(kiln_checked_${part})
  kiln_keep_ieee(kiln_checked_${part})
  set_target_properties(kiln_checked_${part} PROPERTIES
    CUDA_ARCHITECTURES ${architectures} EXCLUDE_FROM_ALL ON UNITY_BUILD OFF)
  target_link_libraries(kiln_probe PRIVATE kiln_checked_${part})
endforeach()

add_test(NAME FirstRun.OnAMock COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rehearse)
