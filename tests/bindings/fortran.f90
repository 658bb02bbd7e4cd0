! The Fortran module, beside the language's own intrinsics. With an argument, it makes a call that stops it.
program fortran_cases
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use kiln
  implicit none
  integer, parameter :: n = 5, batch = 3
  real(real64) :: a(n, n, batch), b(n, 2, batch)
  integer :: m, i

  call random_init(.true., .true.)
  call random_number(a)
  call random_number(b)
  do m = 1, batch
    a(:, :, m) = matmul(a(:, :, m), transpose(a(:, :, m)))
    do i = 1, n
      a(i, i, m) = a(i, i, m) + 1
    end do
  end do
  if (command_argument_count() > 0) then
    call kiln_cholesky(b(:, :, 1), m)
    print *, 'it went on'
  end if

  call a_batch_in_sections
  call products
  call other_types
  call sums
  call faults

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  elemental logical function near(x, y)
    real(real64), intent(in) :: x, y
    near = abs(x - y) < 1d-12
  end function

  subroutine a_batch_in_sections
    real(real64) :: room(2*n, n + 1, batch), l(n, n, batch), x(n, 2, batch), v(n, batch), logdet(batch)
    integer :: info(2, batch), steps

    room = -7
    info = -7
    room(::2, 2:, batch:1:-1) = a
    call kiln_cholesky(room(::2, 2:, batch:1:-1), info(1, :), uplo='U')
    call expect(all(info(1, :) == 0) .and. all(info(2, :) == -7), 'info')
    call expect(all(near(room(2::2, :, :), -7d0)) .and. all(near(room(:, 1, :), -7d0)), 'the gaps')
    x = b
    call kiln_cholesky_solve(room(::2, 2:, batch:1:-1), x, 'Upper')
    call kiln_cholesky(a, info(1, :), l=l)
    v = b(:, 2, :)
    call kiln_cholesky_solve(l, v)
    call expect(all(near(v, x(:, 2, :))), 'a vector for each matrix')
    call kiln_refined_solve(a, b(:, 1, :), v, info(1, :), steps=steps)
    call expect(all(near(v, x(:, 1, :))) .and. steps > 0, 'refined_solve')
    call kiln_cholesky_logdet(l, logdet)
    do m = 1, batch
      call expect(all(near(matmul(a(:, :, m), x(:, :, m)), b(:, :, m))), 'cholesky_solve')
      call expect(near(logdet(m), 2*sum([(log(l(i, i, m)), i=1, n)])), 'cholesky_logdet')
      call kiln_cholesky_inverse(l(:, :, m))
      call expect(all(near(matmul(l(:, :, m), b(:, :, m)), x(:, :, m))), 'cholesky_inverse')
    end do
  end subroutine

  subroutine products
    real(real64) :: l(n, n), x(n, 2, batch), c(2, 2, batch), d(2, 2, batch)
    type(kiln_options) :: options

    options = kiln_options(place=kiln_openmp, workspace=kiln_workspace_create())
    call kiln_cholesky(a(:, :, 1), i, l=l, shift=0.5d0, options=options)
    x = b
    call kiln_trmm(l, x, trans='T', alpha=2)
    call kiln_gemm(x, x, c, trans_a='T', alpha=0.25)
    d = 1
    call kiln_syrk(x, d, 'U', 'T', 0.25d0, -1)
    do m = 1, batch
      call expect(all(near(c(:, :, m), matmul(transpose(b(:, :, m)), matmul(a(:, :, 1), b(:, :, m)) + b(:, :, m)/2))), 'gemm')
    end do
    call expect(all(near(d(1, :, :), c(1, :, :) - 1)) .and. all(near(d(2, 1, :), 1d0)), 'syrk')
    call kiln_trsm(l, x, trans='T', alpha=0.5)
    call expect(all(near(x, b)), 'trsm')
    call kiln_workspace_destroy(options%workspace)
  end subroutine

  subroutine other_types
    complex :: z(2, 2), c(2, 2)
    real :: logdet

    z = reshape([(2, 0), (1, 1), (0, 0), (3, 0)], [2, 2])
    c = 0
    call kiln_herk(z, c)
    call expect(abs(c(2, 1) - (2, 2)) < 1e-6, 'herk')
    call kiln_cholesky(c, i)
    call kiln_cholesky_logdet(c, logdet)
    call expect(all(abs(c - z) < 1e-6) .and. abs(logdet - log(36.0)) < 1e-6, 'a complex factor')
    call kiln_gemm(z, z, c, trans_b='C', alpha=(0, 1))
    call expect(all(abs(c - (0, 1)*matmul(z, conjg(transpose(z)))) < 1e-6), 'a complex gemm')
  end subroutine

  subroutine sums
    integer :: counts(4)
    integer(int64) :: offsets(5), segments(2)
    real(real64) :: columns(2)

    counts = [1, 2, 3, 4]
    call kiln_exclusive_scan(counts, offsets(:4), total=offsets(5))
    call expect(all(offsets == [0, 1, 3, 6, 10]), 'exclusive_scan')
    call kiln_sum(counts, segments, offsets=[0, 1, 4])
    call expect(all(segments == [1, 9]), 'segments')
    call kiln_inclusive_scan(counts(4:1:-1))
    call expect(all(counts == [10, 9, 7, 4]), 'a scan backwards')
    call kiln_sum(b(:, :, 1), columns)
    call expect(all(near(columns, sum(b(:, :, 1), 1))), 'sum')
    call kiln_dot(b(:, 1, 1), b(:, 2, 3), columns(1))
    call expect(near(columns(1), dot_product(b(:, 1, 1), b(:, 2, 3))), 'dot')
  end subroutine

  subroutine faults
    character(200) :: message
    logical :: flags(2, 2)
    real(real64) :: x(n, n)
    integer :: stat

    call kiln_cholesky(b(:, :, 1), i, stat=stat, errmsg=message)
    call expect(stat == kiln_invalid_argument .and. index(message, '5 x 2, which is not square') > 0, message)
    call kiln_cholesky(flags, i, stat=stat, errmsg=message)
    call expect(stat == kiln_wrong_type, message)
    call kiln_gemm(a(:, :, 1), a(:, :, 2), x, alpha=[1, 2], stat=stat, errmsg=message)
    call expect(stat == kiln_invalid_argument .and. index(message, 'scalars') > 0, message)
    call kiln_cholesky(x(:0, :0), i, stat=stat)
    call expect(stat == kiln_success .and. i == 0, 'an empty matrix')
  end subroutine
end program
