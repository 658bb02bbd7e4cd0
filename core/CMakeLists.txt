# Kiln::base is the part of the headers that needs no Kokkos; backends build on it.
add_library(kiln_base INTERFACE)
target_compile_features(kiln_base INTERFACE cxx_std_17)
kiln_headers(kiln_base include)
kiln_export(base)

include(../cmake/Compatibility.cmake)
target_include_directories(kiln_base SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/forwarded>)
install(DIRECTORY ${PROJECT_BINARY_DIR}/forwarded/ TYPE INCLUDE)

if(NOT KILN_HAS_KOKKOS)
  return()
endif()

# Kiln::kiln holds every operation, compiled for the enabled execution spaces. A shared library
# would get a second copy of a static Kokkos's state, so it follows Kokkos.
set(kind STATIC)
if(BUILD_SHARED_LIBS AND TARGET Kokkos::kokkoscore)
  get_target_property(kokkos_kind Kokkos::kokkoscore TYPE)
  if(kokkos_kind STREQUAL "SHARED_LIBRARY")
    set(kind SHARED)
  endif()
endif()
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(kiln_kiln ${kind} ${sources})
set_target_properties(kiln_kiln PROPERTIES OUTPUT_NAME kiln INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH $ORIGIN)
target_link_libraries(kiln_kiln PUBLIC Kiln::base Kokkos::kokkos)
target_compile_definitions(kiln_kiln PUBLIC KILN_HAS_LIBRARY)
kiln_compile_settings(kiln_kiln)
kiln_keep_ieee(kiln_kiln)
kiln_export(kiln)
