# Headers only. They have an export of their own, so that a package needs MPI only for those who ask.
add_library(kiln_mpi INTERFACE)
target_link_libraries(kiln_mpi INTERFACE Kiln::kiln MPI::MPI_CXX)
kiln_headers(kiln_mpi include)
kiln_export(mpi)
