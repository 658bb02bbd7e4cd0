# What the projects in these folders share. Each defines Kokkos::kokkos, and then adds Kiln to itself.

get_filename_component(kiln_root ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
add_compile_definitions(NDEBUG)
set(CMAKE_CXX_EXTENSIONS OFF)
set(KILN_WARNINGS_AS_ERRORS ON CACHE BOOL "")
set(KILN_ENABLE_KOKKOS_KERNELS OFF CACHE STRING "")
set(KILN_ENABLE_MPI OFF CACHE STRING "")
if(KILN_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 ${KILN_CCACHE})
endif()
add_library(Kokkos::kokkos INTERFACE IMPORTED)
enable_testing()

# Points Kokkos::kokkos at the headers of Debian's Kokkos for OpenMP, behind a configuration for Serial
# and a device. That is enough to compile against, but not to link.
function(use_kokkos_headers device setup architecture)
  set(debian ${DEPS}/openmp/usr/include/kokkos)
  set(own ${PROJECT_BINARY_DIR}/kokkos)
  function(write name text)
    file(CONFIGURE OUTPUT ${own}/${name} CONTENT "#pragma once\n@text@\n" @ONLY)
  endfunction()
  write(KokkosCore_config.h "#include_next <KokkosCore_config.h>\n#undef KOKKOS_ENABLE_OPENMP
#define KOKKOS_ENABLE_SERIAL\n#define KOKKOS_ENABLE_${device}\n${architecture}")
  write(KokkosCore_Config_SetupBackend.hpp "#include <setup/Kokkos_Setup_${setup}.hpp>")
  write(KokkosCore_Config_FwdBackend.hpp "#include <fwd/Kokkos_Fwd_SERIAL.hpp>\n#include <fwd/Kokkos_Fwd_${device}.hpp>")
  write(KokkosCore_Config_DeclareBackend.hpp
        "#include <decl/Kokkos_Declare_SERIAL.hpp>\n#include <decl/Kokkos_Declare_${device}.hpp>")
  write(desul/atomics/Config.hpp "#define DESUL_ATOMICS_ENABLE_${device}
#ifdef __CLANG_RDC__\n#define DESUL_ATOMICS_ENABLE_${device}_SEPARABLE_COMPILATION\n#endif")
  target_include_directories(Kokkos::kokkos INTERFACE ${own} ${debian})
  target_compile_features(Kokkos::kokkos INTERFACE cxx_std_20)
  set(Kokkos_DEVICES SERIAL ${device} PARENT_SCOPE)
  set(Kokkos_ENABLE_${device} ON PARENT_SCOPE)
endfunction()

# The object library `every_call` has the sources of Kiln::kiln, and then the example on each page of the
# reference. They are one file, because Kokkos's headers take much of the time.
function(compile_every_call label extension)
  include(${kiln_root}/tests/Manual.cmake)
  get_target_property(sources kiln_kiln SOURCES)
  set(text)
  foreach(source ${sources} ${manual}/kokkos.cpp)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT every_call.${extension} CONTENT "@text@" @ONLY)
  add_library(every_call OBJECT ${CMAKE_CURRENT_BINARY_DIR}/every_call.${extension})
  target_link_libraries(every_call PRIVATE Kiln::kiln)
  target_include_directories(every_call PRIVATE $<TARGET_PROPERTY:kiln_kiln,INCLUDE_DIRECTORIES>)
  kiln_compile_settings(every_call)
  set_property(TARGET every_call PROPERTY OPTIMIZE_DEPENDENCIES ON)
  add_test(NAME Compiles.EveryCall COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target every_call)
  set_tests_properties(Compiles.EveryCall PROPERTIES LABELS ${label} RESOURCE_LOCK build)
endfunction()
