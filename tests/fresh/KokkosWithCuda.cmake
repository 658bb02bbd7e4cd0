# Stands in for a Kokkos with CUDA, which no package has, as far as configuring can tell.
set(Kokkos_ENABLE_CUDA ON)
