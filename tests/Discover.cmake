# Read by CTest: registers every case of the test programs in a folder. Listing them at test time, not
# at build time, lets a machine without a CUDA driver build programs that need one.
#
# Labels come from suite names: Long* is `long`, Large* is `large` and Sm100* is `sm100`. Cases that run
# through the Kokkos-free CUDA interface are `gpu`. The MPI program runs whole on each grid, with the label `mpi`.
cmake_policy(VERSION 3.25)

function(kiln_add_mpi_tests program)
  if(NOT mpiexec)
    set(mpiexec mpiexec)
  endif()
  # Open MPI's settings for more ranks than cores, on one host, over loopback; it also leaks.
  # The caller's settings come first.
  set(environment)
  foreach(setting OMP_NUM_THREADS=1 OMP_PROC_BIND=false OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0
          OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
          OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
          OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo)
    string(REGEX REPLACE "=.*" "" name ${setting})
    if(NOT DEFINED ENV{${name}})
      list(APPEND environment ${setting})
    endif()
  endforeach()
  set(seconds 600)
  if(DEFINED ENV{KILN_LARGE_TESTS})
    set(seconds 7200)
  endif()
  foreach(grid 1x1 1x2 3x1 2x2)
    string(REPLACE x * product ${grid})
    math(EXPR ranks ${product})
    add_test(Mpi/${grid} "${mpiexec}" -n ${ranks} "${program}" ${grid})
    set_tests_properties(Mpi/${grid} PROPERTIES LABELS mpi TIMEOUT ${seconds} PROCESSORS ${ranks}
                         ENVIRONMENT "${environment}")
  endforeach()
endfunction()

function(kiln_discover folder)
  # Teams of several threads need two at least. Unbound threads suit tests that run side by side.
  set(environment)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  if(NOT DEFINED ENV{OMP_NUM_THREADS} AND cores LESS 2)
    list(APPEND environment OMP_NUM_THREADS=2)
  elseif("$ENV{OMP_NUM_THREADS}" STREQUAL "1")
    set(cores 1)
  endif()
  if(NOT DEFINED ENV{OMP_PROC_BIND})
    list(APPEND environment OMP_PROC_BIND=false)
  endif()

  # Without a GPU, the skip of Gpu.IsPresent stands for all the cases that need one.
  execute_process(COMMAND "${folder}/kiln_cuda_tests" --gtest_filter=Gpu.IsPresent OUTPUT_VARIABLE probe ERROR_QUIET)
  file(GLOB programs "${folder}/*_tests")
  foreach(program IN LISTS programs)
    if(program MATCHES "/kiln_mpi_tests$")
      kiln_add_mpi_tests("${program}")
      continue()
    endif()
    execute_process(COMMAND "${program}" --gtest_list_tests
                    OUTPUT_VARIABLE listing ERROR_VARIABLE errors RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "${program} does not start (${status}): ${errors}")
    endif()
    string(REGEX REPLACE " *#[^\n]*" "" listing "${listing}")
    string(REPLACE "\n" ";" lines "${listing}")
    foreach(line IN LISTS lines)
      if(line MATCHES "^([^ ]+\\.)$")
        set(suite "${CMAKE_MATCH_1}")
      elseif(line MATCHES "^  ([^ ]+)$")
        set(name "${suite}${CMAKE_MATCH_1}")
        set(labels)
        if(name MATCHES "^(Long|Large|Sm100)")
          string(TOLOWER "${CMAKE_MATCH_1}" labels)
        endif()
        if(name MATCHES "/cuda[^/]*$" AND probe MATCHES "SKIPPED")
          continue()
        elseif(name MATCHES "/cuda[^/]*$|^Gpu\\.")
          list(APPEND labels gpu)
        endif()
        # Only these start several threads that wait for each other at barriers.
        set(processors 1)
        if(name MATCHES "/portable$|SameBits\\.|^Team\\.")
          set(processors ${cores})
        endif()
        add_test("${name}" "${program}" "--gtest_filter=${name}")
        set_tests_properties("${name}" PROPERTIES LABELS "${labels}" TIMEOUT 900
          PROCESSORS ${processors}
          ENVIRONMENT "${environment}" SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
        # One of them may take all of the device's memory.
        if("large" IN_LIST labels)
          set_tests_properties("${name}" PROPERTIES RUN_SERIAL ON)
        endif()
      endif()
    endforeach()
  endforeach()
endfunction()
