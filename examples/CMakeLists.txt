# A project of its own, built against an installed Kiln.
cmake_minimum_required(VERSION 3.25)
project(KilnExamples LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Kiln REQUIRED)

add_executable(factor_batch factor_batch.cpp)
target_link_libraries(factor_batch PRIVATE Kiln::kiln)

enable_testing()
add_test(NAME factor_batch COMMAND factor_batch)
