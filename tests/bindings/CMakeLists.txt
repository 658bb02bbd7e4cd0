# Their programs stay out of bin/, whose tests run from a packed folder too.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_UNITY_BUILD OFF)

find_package(OpenMP REQUIRED COMPONENTS CXX)

function(kiln_binding_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  kiln_compile_settings(${name})
  kiln_compile_quickly(${name})
  add_dependencies(kiln_all_tests ${name})
endfunction()

function(kiln_binding_test name)
  add_test(NAME Bindings.${name} COMMAND ${ARGN})
  set_tests_properties(Bindings.${name} PROPERTIES LABELS bindings TIMEOUT 600 SKIP_RETURN_CODE 77
                       ENVIRONMENT "OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")
endfunction()

if(TARGET Kiln::c)
  kiln_binding_program(kiln_c_cases c.cpp Kiln::c OpenMP::OpenMP_CXX GTest::gtest_main)
  if(KILN_HAS_CUDA)
    target_link_libraries(kiln_c_cases PRIVATE CUDA::cudart)
    target_compile_definitions(kiln_c_cases PRIVATE KILN_C_HAS_CUDA)
  endif()
  kiln_binding_test(C kiln_c_cases)
endif()

if(TARGET Kiln::fortran)
  kiln_binding_program(kiln_fortran_cases fortran.f90 Kiln::fortran)
  kiln_binding_test(Fortran kiln_fortran_cases)
  kiln_binding_test(FortranStopsWithoutStat kiln_fortran_cases stop)
  set_tests_properties(Bindings.FortranStopsWithoutStat PROPERTIES
    PASS_REGULAR_EXPRESSION "not square" FAIL_REGULAR_EXPRESSION "went on")
endif()

if(TARGET Kiln::lapack)
  set(preload ${CMAKE_CURRENT_SOURCE_DIR}/preload)
  kiln_binding_program(kiln_lapack_cases lapack.cpp Kiln::lapack Kiln::base OpenMP::OpenMP_CXX GTest::gtest_main)
  kiln_binding_test(Lapack kiln_lapack_cases)
  foreach(type s d c z)
    kiln_binding_test(LapackTesting.${type} ${preload} lapack ${type} $<TARGET_FILE:kiln_lapack> $<TARGET_FILE:kiln_lapack_cases>)
  endforeach()
endif()

if(TARGET Kiln::scalapack)
  kiln_binding_program(kiln_scalapack_cases scalapack.cpp Kiln::scalapack MPI::MPI_CXX ${KILN_SCALAPACK} GTest::gtest)
  target_compile_definitions(kiln_scalapack_cases PRIVATE KILN_SCALAPACK="${KILN_SCALAPACK}")
  foreach(program own s d c z)
    kiln_binding_test(Scalapack.${program} ${preload} scalapack ${program} $<TARGET_FILE:kiln_scalapack> $<TARGET_FILE:kiln_scalapack_cases>)
    set_tests_properties(Bindings.Scalapack.${program} PROPERTIES PROCESSORS 4)
  endforeach()
endif()
