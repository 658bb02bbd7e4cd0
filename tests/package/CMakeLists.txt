# An application, which takes Kiln from KILN_URL if that is set, and otherwise from a package.
cmake_minimum_required(VERSION 3.25)
project(Application LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
enable_testing()

find_package(Kokkos REQUIRED)
if(KILN_URL)
  include(FetchContent)
  FetchContent_Declare(Kiln GIT_REPOSITORY ${KILN_URL} GIT_TAG ${KILN_TAG})
  FetchContent_MakeAvailable(Kiln)
else()
  find_package(Kiln REQUIRED)
endif()

# The same source with Kokkos alone, whose command line shows what Kiln adds.
add_library(without_kiln OBJECT EXCLUDE_FROM_ALL application.cpp)
target_link_libraries(without_kiln PRIVATE Kokkos::kokkos)
add_executable(application application.cpp)
target_link_libraries(application PRIVATE Kiln::kiln)

# Stricter than Kiln's headers are, and quick to compile.
foreach(target application without_kiln)
  target_compile_options(${target} PRIVATE -O0 -Wall -Wextra -Wconversion -Wfloat-equal)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ON)
endforeach()
add_test(NAME application COMMAND application)

if(CMAKE_CXX_FLAGS MATCHES "fast-math")
  add_executable(fast_math fast_math.cpp)
  target_link_libraries(fast_math PRIVATE Kiln::kiln)
  add_test(NAME fast_math COMMAND fast_math)
endif()
