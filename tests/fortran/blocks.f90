! Blocks, from and to arrays of rows by columns.
module blocks
  use checks
  implicit none
contains

  subroutine test_blocks()
    integer, parameter :: n = 5
    integer, allocatable :: row_start(:), col(:)
    real(c_double), allocatable :: values(:)
    real(c_double) :: wanted(n, 2), loads(n, 2), found(n, 2), turned(2, n)
    type(weft_matrix) :: a
    type(weft_solver) :: solver
    type(weft_solve_result) :: second
    type(weft_vec) :: b, x
    integer :: i

    wanted = reshape([(i, i = 1, 2 * n)], [n, 2])
    loads(:, 1) = band_times(wanted(:, 1))
    loads(:, 2) = band_times(wanted(:, 2))
    call band_rows(n, 1, n, row_start, col, values)
    a = weft_matrix_from_csr(context, row_start, col, values)
    b = weft_block_from(context, loads)
    x = weft_vec_copy(b)
    call check_vector(weft_columns(b, 1, 1), loads(:, 2), 'a column is that of the array')
    solver = weft_solver_create(a)
    call ok(weft_solve(solver, b, x))
    call ok(weft_read(x, found))
    call check(all(abs(found - wanted) < 1d-6), 'each column is solved for')
    call ok(weft_solver_get_result(solver, 1, second))
    call check(logical(second%converged), 'each column has a result')
    call fails(weft_read(x, turned), WEFT_INVALID, 'differ in their columns')
    call weft_solver_release(solver)
    call weft_matrix_release(a)
    call weft_vec_release(b)
    call weft_vec_release(x)
  end subroutine
end module
