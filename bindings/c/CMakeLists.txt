# The Python module links these objects too.
add_library(kiln_c_objects OBJECT arguments.cpp call.cpp cholesky.cpp products.cpp sums.cpp)
kiln_binding_settings(kiln_c_objects)
target_include_directories(kiln_c_objects PUBLIC include)
target_link_libraries(kiln_c_objects PRIVATE kiln_hosts)
set_target_properties(kiln_c_objects PROPERTIES UNITY_BUILD ON)
kiln_compile_quickly(kiln_c_objects)
if(KILN_HAS_CUDA)
  # With a runtime of its own, the library also loads on a machine without CUDA.
  if(NOT Kokkos_ENABLE_CUDA)
    target_link_libraries(kiln_c_objects PUBLIC CUDA::cudart_static)
  endif()
  target_link_libraries(kiln_c_objects PRIVATE Kiln::cuda)
  target_compile_definitions(kiln_c_objects PUBLIC KILN_C_HAS_CUDA)
endif()

kiln_binding(c EXPORTS kiln_*)
target_link_libraries(kiln_c PRIVATE kiln_c_objects)
kiln_headers(kiln_c include)

list(TRANSFORM loader_options REPLACE "^LINKER:" "-Wl," OUTPUT_VARIABLE loader_flags)
file(RELATIVE_PATH up ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(kiln.pc.in kiln.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
