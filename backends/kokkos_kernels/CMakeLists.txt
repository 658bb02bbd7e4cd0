# These rows need Kokkos, so they are part of Kiln::kiln.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(kiln_kiln PRIVATE ${sources})
target_include_directories(kiln_kiln PRIVATE include)
target_link_libraries(kiln_kiln PUBLIC Kokkos::kokkoskernels)
target_compile_definitions(kiln_kiln PUBLIC KILN_HAS_KOKKOS_KERNELS)
