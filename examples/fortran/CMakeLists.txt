# A project of its own, built against an installed Kiln.
cmake_minimum_required(VERSION 3.25)
project(KilnFromFortran LANGUAGES Fortran)

find_package(Kiln REQUIRED COMPONENTS fortran)
add_executable(mass_matrices mass_matrices.f90)
target_link_libraries(mass_matrices PRIVATE Kiln::fortran)

enable_testing()
add_test(NAME mass_matrices COMMAND mass_matrices)
