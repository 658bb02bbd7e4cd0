# Each binding is a shared library that holds what it needs of Kiln, and exports only its own names.
if(NOT KILN_HAS_KOKKOS)
  message(FATAL_ERROR "Kiln's bindings need Kokkos. Set Kokkos_ROOT.")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

function(kiln_binding_settings target)
  target_include_directories(${target} PRIVATE ${Kiln_SOURCE_DIR}/bindings)
  target_link_libraries(${target} PRIVATE Kiln::kiln)
  kiln_compile_settings(${target})
  kiln_keep_ieee(${target})
endfunction()

add_library(kiln_hosts STATIC common/hosts.cpp)
kiln_binding_settings(kiln_hosts)
target_link_libraries(kiln_hosts PRIVATE OpenMP::OpenMP_CXX Threads::Threads)

# A Kokkos that starts programs through a loader of its own must start those of a binding's users so too.
set(loader_options)
if(TARGET Kokkos::kokkoscore)
  get_target_property(loader_options Kokkos::kokkoscore INTERFACE_LINK_OPTIONS)
  list(FILTER loader_options INCLUDE REGEX "--dynamic-linker")
endif()
# One with CUDA needs the driver, which a login node lacks.
if(Kokkos_ENABLE_CUDA)
  list(APPEND loader_options LINKER:--allow-shlib-undefined)
endif()

# CMake would leave out the folder of a Kokkos that lies in this checkout.
set(search_path $ORIGIN)
if(Kokkos_DIR)
  get_filename_component(folder ${Kokkos_DIR}/../.. ABSOLUTE)
  list(APPEND search_path ${folder})
endif()

# kiln_binding(NAME EXPORTS PATTERN... SOURCES FILE...) makes Kiln::NAME.
function(kiln_binding name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXPORTS;SOURCES")
  add_library(kiln_${name} SHARED ${arg_SOURCES})
  kiln_binding_settings(kiln_${name})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${arg_EXPORTS}; local: *; };\n")
  target_link_options(kiln_${name}
    PRIVATE LINKER:--version-script=${script},--as-needed,--gc-sections INTERFACE ${loader_options})
  set_target_properties(kiln_${name} PROPERTIES
    EXPORT_NAME ${name} LINK_DEPENDS ${script} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON)
  add_library(Kiln::${name} ALIAS kiln_${name})
  install(TARGETS kiln_${name} EXPORT KilnBindingTargets)
endfunction()

if(KILN_BUILD_C OR KILN_BUILD_FORTRAN)
  add_subdirectory(c)
endif()
if(KILN_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
if(KILN_BUILD_LAPACK)
  add_subdirectory(lapack)
endif()
install(EXPORT KilnBindingTargets NAMESPACE Kiln:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Kiln)
