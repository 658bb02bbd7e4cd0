# cmake -DCUOBJDUMP=... -DOBJECTS=a;b -P MachineCode.cmake
#
# Disassembles the library's kernels for sm_100f, and checks that each has the instructions that it is for.
cmake_minimum_required(VERSION 3.25)

include(${CMAKE_CURRENT_LIST_DIR}/../Require.cmake)

get_filename_component(tools "${CUOBJDUMP}" DIRECTORY)
set(ENV{PATH} "${tools}:$ENV{PATH}")

# In this file, exactly `count` kernels have mangled names that match. Each has all the instructions, and
# neither stores to local memory nor loads from it.
function(expect file count kernels)
  set(name "${file}")
  set(object ${OBJECTS})
  list(FILTER object INCLUDE REGEX "/${file}\\.o$")
  # Only the names and the mnemonics are kept, as CMake is slow with long texts.
  execute_process(COMMAND "${CUOBJDUMP}" -sass "${object}"
                  COMMAND grep -oE "Function : [A-Za-z0-9_]+|\\<(UTC|UTMA|LDTM|STTM|LDL|STL)[A-Za-z0-9_.]*"
                  OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "Function : " ";" functions "${text}")
  list(FILTER functions INCLUDE REGEX "^[A-Za-z0-9_]*${kernels}")
  list(LENGTH functions found)
  require("has ${found} kernels like ${kernels}, and not ${count}" found EQUAL count)
  foreach(code IN LISTS functions)
    string(REGEX MATCH "^[A-Za-z0-9_]+" name "${code}")
    foreach(instruction IN LISTS ARGN)
      require("lacks ${instruction}" code MATCHES "\n${instruction}")
    endforeach()
    require("uses local memory" NOT code MATCHES "\n(LDL|STL)")
  endforeach()
endfunction()

set(paired UTCHMMA.2CTA UTCBAR.2CTA.MULTICAST)
set(gemm gemm/sm100/kernel.cu)
expect(${gemm} 3 "gemm_kernel.*Li1EEE" UTCHMMA UTMALDG.2D.MULTICAST UTCBAR.MULTICAST)
expect(${gemm} 3 "gemm_kernel.*Li2EEE" ${paired} UTMALDG.2D.MULTICAST)
expect(${gemm} 4 "gemm_kernelINS_(4half|8bfloat16)" UTMASTG.2D LDTM.16dp256bit.x8)

set(nvfp4 nvfp4_gemm/sm100/launch.cu)
expect(${nvfp4} 1 "weights_kernel.*BlockScaled" UTCOMMA UTCCP UTMALDG.2D)
expect(${nvfp4} 2 "weights_kernel.*Decoded" UTCHMMA STTM.x32 UTMALDG.2D)

set(pair_product "tiles_kernel.*TensorProductILi.ELi2E")
foreach(operation cholesky/tiles syrk/tiles batched_gemm/tiles update)
  expect(${operation}/sm100.cu 1 ${pair_product} ${paired} LDTM.16dp256bit.x8)
endforeach()
expect(triangular/tiles/sm100.cu 2 ${pair_product} ${paired} LDTM.16dp256bit.x8)
