! Kiln from Fortran 2018. Each procedure takes arrays of any type and rank that its operation has, and
! sections of them, with the batch index last. The letters default to 'L', 'L', 'N' and 'N', alpha to 1
! and beta to 0. As with allocate, an error stops the program unless stat is present.
module kiln
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_ptr, c_ptr
  implicit none
  private :: c_char, c_int, c_null_ptr, c_ptr

  ! These mirror kiln.h.
  enum, bind(c)
    enumerator :: kiln_success, kiln_invalid_argument, kiln_wrong_type, kiln_unsupported
    enumerator :: kiln_out_of_memory, kiln_failure
  end enum
  enum, bind(c)
    enumerator :: kiln_host, kiln_openmp, kiln_cuda
  end enum
  enum, bind(c)
    enumerator :: kiln_accuracy_full, kiln_accuracy_fast, kiln_accuracy_native
  end enum

  type, bind(c) :: kiln_options
    integer(c_int) :: place = kiln_host
    integer(c_int) :: accuracy = kiln_accuracy_full
    type(c_ptr) :: stream = c_null_ptr
    type(c_ptr) :: workspace = c_null_ptr
    type(c_ptr) :: mixed = c_null_ptr
    type(c_ptr) :: query = c_null_ptr
  end type

  interface
    type(c_ptr) function kiln_workspace_create() bind(c)
      import
    end function

    subroutine kiln_workspace_destroy(workspace) bind(c)
      import
      type(c_ptr), value :: workspace
    end subroutine

    ! In place, or with l from a to l. shift is real, and has the shape of info.
    subroutine kiln_cholesky(a, info, uplo, l, shift, options, stat, errmsg) &
        bind(c, name="kiln_fortran_cholesky")
      import
      type(*) :: a(..)
      type(*), intent(inout) :: info(..)
      type(*), intent(in), optional :: shift(..)
      type(*), intent(inout), optional :: l(..)
      character(kind=c_char), intent(in), optional :: uplo
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    ! b(n), b(n, columns), or for a batch b(n, batch) or b(n, columns, batch).
    subroutine kiln_cholesky_solve(l, b, uplo, options, stat, errmsg) &
        bind(c, name="kiln_fortran_cholesky_solve")
      import
      type(*), intent(in) :: l(..)
      type(*), intent(inout) :: b(..)
      character(kind=c_char), intent(in), optional :: uplo
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_cholesky_logdet(l, logdet, options, stat, errmsg) &
        bind(c, name="kiln_fortran_cholesky_logdet")
      import
      type(*), intent(in) :: l(..)
      type(*), intent(inout) :: logdet(..)
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    ! In place, or with inverse from l to inverse.
    subroutine kiln_cholesky_inverse(l, uplo, inverse, options, stat, errmsg) &
        bind(c, name="kiln_fortran_cholesky_inverse")
      import
      type(*) :: l(..)
      type(*), intent(inout), optional :: inverse(..)
      character(kind=c_char), intent(in), optional :: uplo
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_refined_solve(a, b, x, info, uplo, steps, options, stat, errmsg) &
        bind(c, name="kiln_fortran_refined_solve")
      import
      type(*), intent(in) :: a(..), b(..)
      type(*), intent(inout) :: x(..), info(..)
      character(kind=c_char), intent(in), optional :: uplo
      integer(c_int), intent(out), optional :: steps
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_trsm(a, b, side, uplo, trans, diag, alpha, options, stat, errmsg) &
        bind(c, name="kiln_fortran_trsm")
      import
      type(*), intent(in) :: a(..)
      type(*), intent(inout) :: b(..)
      type(*), intent(in), optional :: alpha(..)
      character(kind=c_char), intent(in), optional :: side, uplo, trans, diag
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_trmm(a, b, side, uplo, trans, diag, alpha, options, stat, errmsg) &
        bind(c, name="kiln_fortran_trmm")
      import
      type(*), intent(in) :: a(..)
      type(*), intent(inout) :: b(..)
      type(*), intent(in), optional :: alpha(..)
      character(kind=c_char), intent(in), optional :: side, uplo, trans, diag
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_syrk(a, c, uplo, trans, alpha, beta, options, stat, errmsg) &
        bind(c, name="kiln_fortran_syrk")
      import
      type(*), intent(in) :: a(..)
      type(*), intent(inout) :: c(..)
      type(*), intent(in), optional :: alpha(..), beta(..)
      character(kind=c_char), intent(in), optional :: uplo, trans
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_herk(a, c, uplo, trans, alpha, beta, options, stat, errmsg) &
        bind(c, name="kiln_fortran_herk")
      import
      type(*), intent(in) :: a(..)
      type(*), intent(inout) :: c(..)
      type(*), intent(in), optional :: alpha(..), beta(..)
      character(kind=c_char), intent(in), optional :: uplo, trans
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_gemm(a, b, c, trans_a, trans_b, alpha, beta, options, stat, errmsg) &
        bind(c, name="kiln_fortran_gemm")
      import
      type(*), intent(in) :: a(..), b(..)
      type(*), intent(inout) :: c(..)
      type(*), intent(in), optional :: alpha(..), beta(..)
      character(kind=c_char), intent(in), optional :: trans_a, trans_b
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    ! Of x(n), of each column of x(n, batch), or of segments. Offsets count from 0.
    subroutine kiln_sum(x, result, offsets, options, stat, errmsg) &
        bind(c, name="kiln_fortran_sum")
      import
      type(*), intent(in) :: x(..)
      type(*), intent(inout) :: result(..)
      type(*), intent(in), optional :: offsets(..)
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_dot(x, y, result, options, stat, errmsg) &
        bind(c, name="kiln_fortran_dot")
      import
      type(*), intent(in) :: x(..), y(..)
      type(*), intent(inout) :: result(..)
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    ! In place, or with y from x to y.
    subroutine kiln_inclusive_scan(x, y, offsets, total, options, stat, errmsg) &
        bind(c, name="kiln_fortran_inclusive_scan")
      import
      type(*) :: x(..)
      type(*), intent(in), optional :: offsets(..)
      type(*), intent(inout), optional :: y(..), total(..)
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine

    subroutine kiln_exclusive_scan(x, y, offsets, total, options, stat, errmsg) &
        bind(c, name="kiln_fortran_exclusive_scan")
      import
      type(*) :: x(..)
      type(*), intent(in), optional :: offsets(..)
      type(*), intent(inout), optional :: y(..), total(..)
      type(kiln_options), intent(in), optional :: options
      integer(c_int), intent(out), optional :: stat
      character(kind=c_char, len=*), intent(inout), optional :: errmsg
    end subroutine
  end interface
end module
