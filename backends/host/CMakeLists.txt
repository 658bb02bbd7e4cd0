# No file needs a flag for its instructions, and none links Kokkos.
add_library(kiln_host STATIC avx2.cpp avx512.cpp plain.cpp select.cpp)
target_include_directories(kiln_host PRIVATE . include)
target_link_libraries(kiln_host PUBLIC Kiln::base)
kiln_compile_settings(kiln_host)
kiln_keep_ieee(kiln_host)
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper")
  target_compile_options(kiln_host PRIVATE --host-only)
endif()
kiln_headers(kiln_host include)
kiln_export(host)

target_link_libraries(kiln_kiln INTERFACE Kiln::host)
target_compile_definitions(kiln_kiln INTERFACE KILN_HAS_HOST)
