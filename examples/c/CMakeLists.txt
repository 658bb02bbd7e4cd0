# A project of its own, built against an installed Kiln.
cmake_minimum_required(VERSION 3.25)
project(KilnFromC LANGUAGES C)

find_package(Kiln REQUIRED COMPONENTS c)
add_executable(least_squares least_squares.c)
target_link_libraries(least_squares PRIVATE Kiln::c)

enable_testing()
add_test(NAME least_squares COMMAND least_squares)
