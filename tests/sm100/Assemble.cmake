# cmake -DFOLDER=... -DSPILL=bytes -DALL=a,b -DKERNELS=regex -DALSO=c,d -P Assemble.cmake
#
# Checks each kernel in the PTX for 10.x and the assembler's report that the build kept in FOLDER.
# Every one must have the instructions in ALL, and those whose mangled names match KERNELS the ones in ALSO.
cmake_minimum_required(VERSION 3.25)

include(${CMAKE_CURRENT_LIST_DIR}/../Require.cmake)

function(check_tensor_memory code)
  string(REGEX MATCHALL "tcgen05\\.alloc[^\n]*, [0-9]+" allocations "${code}")
  list(LENGTH allocations count)
  require("allocates tensor memory ${count} times" count EQUAL 1)
  string(REGEX MATCH "[0-9]+$" columns "${allocations}")
  require("allocates ${columns} columns" columns MATCHES "^(32|64|128|256|512)$")
  require("does not free its columns" code MATCHES "tcgen05\\.dealloc[^\n]*, ${columns}[^0-9]")
  require("mixes cta_groups" NOT (code MATCHES "cta_group::1" AND code MATCHES "cta_group::2"))
  require("keeps its permit to allocate" code MATCHES "tcgen05\\.relinquish_alloc_permit")
endfunction()

# nvcc names the architecture only if it compiles for several.
get_filename_component(stem "${FOLDER}" NAME_WE)
file(GLOB ptx "${FOLDER}/${stem}.ptx" "${FOLDER}/${stem}.compute_100f.ptx")
set(name "${FOLDER}")
require("the build kept no PTX here" ptx)
file(READ "${FOLDER}/report.txt" report)
require("${report}" NOT report MATCHES "warning|ignored")

file(READ "${ptx}" text)
string(REGEX REPLACE "[][;]" " " text "${text}")
string(REPLACE ".entry " ";" kernels "${text}")
list(POP_FRONT kernels)
set(matched 0)
foreach(code IN LISTS kernels)
  string(REGEX MATCH "^[A-Za-z0-9_]+" name "${code}")
  string(REGEX MATCH "'${name}' for 'sm_100[af]'\n[^\n]*\n[^\n]* ([0-9]+) bytes spill stores[^\n]*\n([^\n]*)" found "${report}")
  set(spilled "${CMAKE_MATCH_1}")
  set(usage "${CMAKE_MATCH_2}")
  require("spills ${spilled} bytes" spilled LESS_EQUAL SPILL)

  # The kernels on tensor memory ask for up to all of the shared memory as they are launched.
  set(most_static 49152)
  if(code MATCHES "tcgen05")
    check_tensor_memory("${code}")
    set(most_static 0)
  endif()
  if(usage MATCHES "([0-9]+) bytes smem")
    require("has ${CMAKE_MATCH_1} bytes of static shared memory" CMAKE_MATCH_1 LESS_EQUAL most_static)
  endif()

  # setmaxnreg only passes on what the launch was given: 168 registers for each of 384 threads.
  if(code MATCHES "setmaxnreg")
    require("does not start with 168 registers: ${usage}" usage MATCHES "Used 168 registers")
  endif()
  # A B300 has almost no fp64. The GEMV needs it only for the global scales, once in each row.
  if(name MATCHES "TensorProduct" AND NOT name MATCHES "gemv_kernel")
    require("works in fp64" NOT code MATCHES "(add|mul|fma|mma)[.a-z0-9]*\\.f64")
  endif()

  if(code MATCHES "griddepcontrol\\.wait")
    require("starts early, but has loads that may move above its wait" NOT code MATCHES "ld\\.global[.a-z]*\\.nc")
  endif()
  require("has a proxy fence for all memory" NOT code MATCHES "fence\\.proxy\\.async[^.]")

  set(expected "${ALL}")
  if(name MATCHES "${KERNELS}")
    math(EXPR matched "${matched} + 1")
    string(APPEND expected ",${ALSO}")
  endif()
  string(REPLACE "," ";" expected "${expected}")
  foreach(instruction IN LISTS expected)
    string(FIND "${code}" "${instruction}" at)
    require("lacks ${instruction}" at GREATER -1)
  endforeach()
endforeach()
set(name "${FOLDER}")
require("no kernel matches ${KERNELS}" matched GREATER 0)
