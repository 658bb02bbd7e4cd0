kiln_binding(lapack EXPORTS ?potrf_ ?potrs_ ?potri_ ?posv_ SOURCES lapack.cpp)
target_link_libraries(kiln_lapack PRIVATE kiln_hosts)

if(KILN_HAS_MPI AND KILN_SCALAPACK)
  kiln_binding(scalapack EXPORTS p?potrf_ p?potrs_ SOURCES scalapack.cpp)
  target_link_libraries(kiln_scalapack PRIVATE kiln_hosts Kiln::mpi ${KILN_SCALAPACK})
  kiln_compile_quickly(kiln_scalapack)
endif()
