# cmake -DFOLDER=... -DARCHITECTURES=a,b -DSPILL=bytes [-DINSTRUCTION=...] -P Report.cmake
#
# Checks the PTX and the assembler's report that the build kept in FOLDER: every kernel is assembled for each
# of the architectures, spills no more than SPILL, and has the instruction. Those on a tile product of floats
# have no fp64 arithmetic. A kernel's shared memory is all static, which the assembler limits, or all
# dynamic, which shared_memory.cpp checks.
cmake_minimum_required(VERSION 3.25)

include(${CMAKE_CURRENT_LIST_DIR}/../Require.cmake)

# nvcc names the architecture only if it compiles for several.
get_filename_component(stem "${FOLDER}" NAME_WE)
file(GLOB ptx "${FOLDER}/${stem}.ptx" "${FOLDER}/${stem}.compute_80.ptx")
file(READ "${ptx}" text)
file(READ "${FOLDER}/report.txt" report)
string(REGEX REPLACE "[][;]" " " text "${text}")
string(REPLACE ".entry " ";" kernels "${text}")
list(POP_FRONT kernels head)
set(name "${FOLDER}")
require("has no kernel" kernels)

set(dynamic "^$")
string(REGEX MATCHALL "\\.extern \\.shared [^\n]*\\.b8 [A-Za-z0-9_]+" declarations "${head}")
foreach(declaration IN LISTS declarations)
  string(REGEX MATCH "[A-Za-z0-9_]+$" symbol "${declaration}")
  string(APPEND dynamic "|${symbol}")
endforeach()

string(REPLACE "," ";" architectures "${ARCHITECTURES}")
foreach(code IN LISTS kernels)
  string(REGEX MATCH "^[A-Za-z0-9_]+" name "${code}")
  foreach(architecture IN LISTS architectures)
    string(REGEX MATCH "'${name}' for '${architecture}'\n[^\n]*\n[^\n]* ([0-9]+) bytes spill stores[^\n]*\n([^\n]*)" found "${report}")
    set(spilled "${CMAKE_MATCH_1}")
    set(usage "${CMAKE_MATCH_2}")
    require("is not assembled for ${architecture}" found)
    require("spills ${spilled} bytes on ${architecture}" spilled LESS_EQUAL SPILL)
    if(usage MATCHES "([0-9]+) bytes smem")
      require("has static shared memory beside its dynamic" NOT code MATCHES "${dynamic}")
    endif()
  endforeach()
  if(INSTRUCTION)
    require("lacks ${INSTRUCTION}" code MATCHES "${INSTRUCTION}")
  endif()
  if(name MATCHES "WarpProduct")
    require("works in fp64" NOT code MATCHES "(add|mul|fma|mma)[.a-z0-9]*\\.f64")
  endif()
endforeach()
