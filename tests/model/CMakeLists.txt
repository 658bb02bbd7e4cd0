# Blackwell's kernels, compiled for an H100 with the headers in tensors/ or vectors/ in place of the
# library's. A program's own objects come before a library's, so these replace the real kernels there.

function(kiln_modelled_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;BEFORE")
  add_library(${name} OBJECT ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${arg_BEFORE} .. ${backend_dir} ${backend_dir}/include)
  target_link_libraries(${name} PUBLIC Kiln::base CUDA::cudart)
  kiln_compile_settings(${name})
  kiln_compile_quickly(${name})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES 90a-real UNITY_BUILD OFF)
endfunction()

set(planted_dir ${CMAKE_CURRENT_BINARY_DIR}/planted)
include(Plant.cmake)

kiln_modelled_kernels(kiln_model_vectors
  SOURCES ${backend_dir}/gemv/sm100.cu ${backend_dir}/scan/sm100.cu ${backend_dir}/sum/sm100.cu
  BEFORE vectors)
kiln_modelled_kernels(kiln_model_tensors
  SOURCES ${backend_dir}/cholesky/tiles/sm100.cu ${backend_dir}/gemm/sm100/kernel.cu
          ${backend_dir}/syrk/tiles/sm100.cu ${backend_dir}/triangular/tiles/sm100.cu
          ${backend_dir}/update/sm100.cu ${backend_dir}/batched_gemm/tiles/sm100.cu
          ${backend_dir}/batched_gemm/interleaved/sm100.cu ${backend_dir}/cholesky/residues/sm100a.cu
          ${backend_dir}/nvfp4_gemm/sm100/launch.cu
  BEFORE tensors)
kiln_modelled_kernels(kiln_planted_tensors
  SOURCES ${backend_dir}/cholesky/tiles/sm100.cu ${planted_dir}/gemm/sm100/kernel.cu
          ${backend_dir}/nvfp4_gemm/sm100/launch.cu
  BEFORE ${planted_dir} tensors)

kiln_case_library(kiln_model_host SOURCES host.cpp listener.cpp LINK Kiln::cuda)
kiln_case_library(kiln_retirement_cases SOURCES retirement.cpp LINK Kiln::cuda)
set(model kiln_model_host kiln_model_vectors kiln_model_tensors)

kiln_test_program(kiln_model_tests
  SOURCES targets.cpp
  LINK ${model} kiln_cases kiln_cuda_cases kiln_retirement_cases kiln_cuda_target GTest::gtest_main)
kiln_test_program(kiln_planted_tests
  SOURCES absent.cpp planted.cpp targets.cpp
  LINK kiln_model_host kiln_planted_tensors kiln_cuda_cases kiln_cuda_target)
kiln_test_program(kiln_hanging_probe SOURCES hang.cpp ../probe/probe.cpp LINK ${model} Kiln::cuda)
target_include_directories(kiln_hanging_probe PRIVATE ${backend_dir})
add_test(NAME FirstRun.OnTheModel COMMAND ${PROJECT_SOURCE_DIR}/tests/probe/rehearse $<TARGET_FILE:kiln_hanging_probe>)
set_tests_properties(FirstRun.OnTheModel PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON)
if(KILN_HAS_KOKKOS AND Kokkos_ENABLE_CUDA)
  kiln_test_program(kiln_kokkos_model_tests
    SOURCES ../kokkos/main.cpp kokkos_targets.cpp
    LINK ${model} kiln_retirement_cases kiln_kokkos_target)
endif()
