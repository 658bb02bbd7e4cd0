# The language level and warnings of a target that compiles Kiln's sources. None of it is inherited.
function(kiln_compile_settings target)
  target_compile_features(${target} PRIVATE cxx_std_17)
  if(PROJECT_IS_TOP_LEVEL OR KILN_WARNINGS_AS_ERRORS)
    set(warnings -Wall -Wextra -Wshadow)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:${warnings}>"
      "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
  endif()
  set_target_properties(${target} PROPERTIES
    COMPILE_WARNING_AS_ERROR ${KILN_WARNINGS_AS_ERRORS}
    CUDA_STANDARD 17
    POSITION_INDEPENDENT_CODE ON)
endfunction()

# Kiln's libraries need IEEE arithmetic, whatever the application has put in CMAKE_<LANG>_FLAGS or in
# its directory's options. A target's own options come after those, so they win.
function(kiln_keep_ieee target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang,IntelLLVM>:-fno-fast-math>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--ftz=false;--prec-div=true;--prec-sqrt=true;-Xcompiler=-fno-fast-math>")
endfunction()

# For code in tests and benchmarks whose speed matters only where there is a GPU, if at all.
function(kiln_compile_quickly target)
  if(KILN_QUICK_TEST_BUILD)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-O0>
      $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<VERSION_GREATER_EQUAL:${CMAKE_CUDA_COMPILER_VERSION},13>>:--Ofast-compile=max>)
  endif()
endfunction()

# For C++ that would be too slow without optimisation, but gains little from all of it.
function(kiln_optimise_lightly target)
  if(KILN_QUICK_TEST_BUILD)
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>>:-O1>)
  endif()
endfunction()

# Exports the target kiln_<name> as Kiln::<name>.
function(kiln_export name)
  add_library(Kiln::${name} ALIAS kiln_${name})
  set_target_properties(kiln_${name} PROPERTIES EXPORT_NAME ${name})
  if(name STREQUAL "cuda" AND KILN_CUDA_ON_DEMAND)
    install(TARGETS kiln_${name} EXPORT KilnCudaTargets OPTIONAL)
  elseif(name STREQUAL "mpi")
    install(TARGETS kiln_${name} EXPORT KilnMpiTargets)
  else()
    install(TARGETS kiln_${name} EXPORT KilnTargets)
  endif()
endfunction()

# Gives a target's users a folder of headers, in the build tree and installed. An application sees
# them as system headers either way, so its warnings pass over them.
function(kiln_headers target folder)
  set(kind)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set(kind SYSTEM)
  endif()
  target_include_directories(${target} ${kind} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${folder}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(DIRECTORY ${folder}/ TYPE INCLUDE)
endfunction()
