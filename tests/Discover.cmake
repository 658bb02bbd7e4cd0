# Read by CTest: registers every case of the test programs in a folder. Listing them at test time, not
# at build time, lets a machine without a CUDA driver build programs that need one.
#
# Labels come from suite names: Long* is `long`, Large* is `large` and Sm100* is `sm100`. Cases that run
# through the plain CUDA interface are `gpu`.
cmake_policy(VERSION 3.25)

function(kiln_discover folder)
  # Teams of several threads need two at least. Unbound threads suit tests that run side by side.
  set(environment)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  if(NOT DEFINED ENV{OMP_NUM_THREADS} AND cores LESS 2)
    list(APPEND environment OMP_NUM_THREADS=2)
  endif()
  if(NOT DEFINED ENV{OMP_PROC_BIND})
    list(APPEND environment OMP_PROC_BIND=false)
  endif()

  file(GLOB programs "${folder}/*_tests")
  foreach(program IN LISTS programs)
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
        if(name MATCHES "/cuda[^/]*$")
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
      endif()
    endforeach()
  endforeach()
endfunction()
