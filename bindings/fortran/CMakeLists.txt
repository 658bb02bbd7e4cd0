# The layout of a descriptor is the Fortran compiler's, so its header must be too.
set(folders ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM folders APPEND /../include OUTPUT_VARIABLE siblings)
find_file(KILN_FORTRAN_HEADER ISO_Fortran_binding.h PATHS ${folders} ${siblings} NO_DEFAULT_PATH REQUIRED)
configure_file(${KILN_FORTRAN_HEADER} descriptors/ISO_Fortran_binding.h COPYONLY)

kiln_binding(fortran EXPORTS kiln_fortran_* __kiln_MOD_* kiln_mp_* SOURCES kiln.f90 procedures.cpp)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${modules})
set_target_properties(kiln_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(kiln_fortran SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/descriptors)
target_include_directories(kiln_fortran
  INTERFACE $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/kiln/fortran>)
target_link_libraries(kiln_fortran PUBLIC Kiln::c)
install(FILES kiln.f90 ${modules}/kiln.mod DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kiln/fortran)
