! Projects a function onto the quadratics of each element of a mesh, as a discontinuous Galerkin code does.
program mass_matrices
  use, intrinsic :: iso_fortran_env, only: real64
  use kiln
  implicit none
  integer, parameter :: elements = 1000, order = 3
  real(real64) :: mass(order, order, elements), load(order, elements), width
  integer :: info(elements), e, i, j

  ! The basis is 1, x and x**2 on [0, width], and the function is e + x**2.
  do e = 1, elements
    width = 1 + real(e, real64)/elements
    do j = 1, order
      mass(:, j, e) = [(width**(i + j - 1)/(i + j - 1), i=1, order)]
      load(j, e) = e*width**j/j + width**(j + 2)/(j + 2)
    end do
  end do

  call kiln_cholesky(mass, info)
  if (any(info /= 0)) error stop 'a mass matrix is not positive definite'
  call kiln_cholesky_solve(mass, load)

  print '(a, es8.1)', 'the largest error in the coefficient of x**2 is ', maxval(abs(load(3, :) - 1))
  if (.not. all(abs(load(3, :) - 1) < 1d-8)) error stop 'the projection is wrong'
end program
