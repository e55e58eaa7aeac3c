! Matrices from one-based arrays, and solves with callbacks.
module solves
  use checks
  implicit none
  integer, parameter :: n = 12
  real(c_double), parameter :: solution(n) = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]
  integer(c_int64_t) :: monitored
  real(c_double) :: last_residual
contains

  subroutine test_solves()
    call all_kinds_of_array_make_a_matrix()
    call components_of_records_make_a_matrix()
    call a_triangle_makes_a_plain_matrix()
    call a_result_of_algebra_takes_new_values()
    call an_ordering_follows_a_path()
    call wrong_arrays_are_refused()
    call host_procedures_serve_a_solver()
    call least_squares_fit_a_line()
    call eigenvectors_are_orthonormal()
  end subroutine

  subroutine eigenvectors_are_orthonormal()
    type(weft_matrix) :: matrix
    type(weft_vec) :: vectors, gram
    real(c_double) :: values(2), products(4)
    matrix = weft_matrix_from_csr(context, [1, 3, 5], [1, 2, 1, 2], [2d0, -1d0, -1d0, 2d0], 2)
    vectors = weft_block_zeros(context, WEFT_F64, 2_c_int64_t, 2)
    gram = weft_block_zeros(context, WEFT_F64, 2_c_int64_t, 2)
    call ok(weft_eigsh(matrix, values, 2_c_int64_t, vectors))
    call check(all(abs(values - [1, 3]) < 1d-14), 'the eigenvalues')
    call ok(weft_gram(vectors, vectors, gram))
    call ok(weft_read(gram, products))
    call check(all(abs(products - [1, 0, 0, 1]) < 1d-14), 'the Gram matrix')
    call weft_vec_release(gram)
    call weft_vec_release(vectors)
    call weft_matrix_release(matrix)
  end subroutine

  subroutine least_squares_fit_a_line()
    type(weft_matrix) :: matrix
    type(weft_vec) :: b, x
    type(weft_solve_result) :: result
    real(c_double) :: line(2)
    matrix = weft_matrix_from_csr(context, [1, 2, 4, 6], [1, 1, 2, 1, 2], &
                                  [1d0, 1d0, 1d0, 1d0, 2d0], 2)
    b = weft_vec_from(context, [1d0, 2d0, 4d0])
    x = weft_vec_from(context, [0d0, 0d0])
    call ok(weft_lstsq(matrix, b, x, result=result))
    call ok(weft_read(x, line))
    call check(logical(result%converged), 'the verdict')
    call check(all(abs(line - [5d0/6, 1.5d0]) < 1d-13), 'the line')
    call weft_vec_release(b)
    call weft_vec_release(x)
    call weft_matrix_release(matrix)
  end subroutine

  ! Checks and releases the matrix [5 0 6; 0 7 0].
  subroutine check_matrix(matrix)
    type(weft_matrix), intent(in) :: matrix
    type(weft_csr), pointer :: csr
    integer(c_int32_t), pointer :: col(:)
    real(c_double), pointer :: values(:)
    csr => weft_matrix_to_csr(matrix)
    call check(associated(csr), 'the matrix is made')
    call check(all([csr%rows, csr%cols, csr%entries] == [2, 3, 3]), 'the shape')
    call c_f_pointer(csr%col, col, [3])
    call c_f_pointer(csr%values, values, [3])
    call check(all(col == [0, 2, 1]) .and. all(abs(values - [5, 6, 7]) <= 0), 'the entries')
    call weft_csr_release(csr)
    call weft_matrix_release(matrix)
  end subroutine

  subroutine all_kinds_of_array_make_a_matrix()
    integer, parameter :: row_start(3) = [1, 3, 4], col(3) = [3, 1, 2]
    type(weft_matrix) :: matrix
    type(weft_matrix_info) :: info
    call check_matrix(weft_matrix_from_csr(context, row_start, [col, -1], [6d0, 5d0, 7d0], 3))
    matrix = weft_matrix_from_csr(context, int(row_start, c_int64_t), int(col, c_int64_t), &
                                  [6.0, 5.0, 7.0], 3, weft_matrix_options(type=WEFT_F32))
    call ok(weft_matrix_describe(matrix, info))
    call check(info%type == WEFT_F32, 'the options count')
    call check_matrix(matrix)
  end subroutine

  subroutine components_of_records_make_a_matrix()
    type entry
      integer :: col
      real(c_double) :: value
    end type
    type(entry), target :: entries(3)
    real(c_double), pointer :: values(:)
    integer :: starts(2, 3)
    entries = [entry(1, 5), entry(3, 6), entry(2, 7)]
    values => entries%value
    starts = spread([1, 3, 4], 1, 2)
    call check_matrix(weft_matrix_from_csr(context, starts(1, :), entries%col, values, cols=3))
  end subroutine

  subroutine a_triangle_makes_a_plain_matrix()
    type(weft_matrix_options) :: options
    type(weft_matrix_info) :: info
    type(weft_matrix) :: matrix
    type(weft_vec) :: x
    options%layout = weft_c_text('csr')
    matrix = weft_matrix_from_csr(context, [1, 3, 4], [1, 2, 2], [5d0, 6d0, 7d0], &
                                  options=options, triangle=WEFT_UPPER)
    call weft_c_text_release(options%layout)
    call ok(weft_matrix_describe(matrix, info))
    call check(weft_text(info%layout) == 'csr' .and. info%entries == 4, 'both triangles, plain')
    x = weft_vec_from(context, [1d0, 10d0])
    call ok(weft_matrix_pack(matrix, 'auto'))
    call ok(weft_assign(x, weft_spmv(matrix, x)))
    call check_vector(x, [65d0, 76d0], 'the product')
    call weft_vec_release(x)
    call weft_matrix_release(matrix)
  end subroutine

  subroutine a_result_of_algebra_takes_new_values()
    type(weft_matrix) :: a, b, total
    a = weft_matrix_from_csr(context, [1, 3, 3], [1, 3], [1d0, 3d0], 3)
    b = weft_matrix_from_csr(context, [1, 2, 3], [1, 2], [3d0, 7d0], 3)
    call ok(weft_matrix_add(9d0, a, 9d0, b, total))
    call ok(weft_matrix_add(2d0, a, 1d0, b, total))
    call weft_matrix_release(a)
    call weft_matrix_release(b)
    call check_matrix(total)
  end subroutine

  subroutine refuses(row_start, col, values, words)
    integer, intent(in) :: row_start(:), col(:)
    real(c_double), intent(in) :: values(:)
    character(*), intent(in) :: words
    type(weft_matrix) :: matrix
    matrix = weft_matrix_from_csr(context, row_start, col, values)
    call is_refused(matrix%address, WEFT_INVALID, words)
  end subroutine

  ! The path joins the unknowns 2, 4, 1 and 3. An ordering counts from 0.
  subroutine an_ordering_follows_a_path()
    integer, parameter :: row_start(5) = [1, 4, 6, 8, 11], col(10) = [1, 3, 4, 2, 4, 1, 3, 1, 2, 4]
    type(weft_matrix) :: matrix
    type(weft_vec) :: ordering
    integer(c_int32_t) :: order(4)
    matrix = weft_matrix_from_csr(context, row_start, col, spread(1d0, 1, 10), 4)
    ordering = weft_matrix_ordering(matrix)
    call ok(weft_read(ordering, order))
    call check(all(order == [1, 3, 0, 2]) .or. all(order == [2, 0, 3, 1]), 'the order of the path')
    call weft_vec_release(ordering)
    call weft_matrix_release(matrix)
  end subroutine

  subroutine wrong_arrays_are_refused()
    integer :: none(0)
    call refuses([1, 2, 4], [1, 2], [1d0, 1d0, 1d0], 'past the end of col or values')
    call refuses([1, 2, 3], [1, 2], [1d0], 'past the end of col or values')
    call refuses(none, [1], [1d0], 'row_start is empty')
    call refuses([0, 1], [1], [1d0], 'start')
    call refuses([1, 2], [0], [1d0], 'column 0')
  end subroutine

  integer(c_int) function multiply(in, out) result(status)
    type(weft_vec), intent(in) :: in, out
    real(c_double) :: x(n)
    status = weft_read(in, x)
    if (status == WEFT_OK) status = weft_write(out, band_times(x))
  end function

  integer(c_int) function give_up(in, out) result(status)
    type(weft_vec), intent(in) :: in, out
    call check(weft_vec_length(in) == weft_vec_length(out), 'a callback gets its vectors')
    status = weft_fail(WEFT_UNSUPPORTED, 'no factors yet')
  end function

  logical function until_the_third(iteration, residual)
    integer(c_int64_t), intent(in) :: iteration
    real(c_double), intent(in) :: residual
    monitored = iteration
    last_residual = residual
    until_the_third = iteration < 3
  end function

  integer(c_int) function solve(options, x, result) result(status)
    type(weft_solver_options), intent(in) :: options
    type(weft_vec), intent(in) :: x
    type(weft_solve_result), intent(out) :: result
    type(weft_solver) :: solver
    solver = weft_solver_create_operator(context, WEFT_F64, weft_vec_length(x), &
                                         weft_operator_from(multiply), options)
    call ok(weft_write(x, band_times(solution)))
    status = weft_solve(solver, x, x, result)
    call weft_solver_release(solver)
  end function

  subroutine host_procedures_serve_a_solver()
    type(weft_solver_options) :: options
    type(weft_solve_result) :: result
    type(weft_vec) :: x
    x = weft_vec_from(context, 0 * solution)
    options = weft_solver_options(method=WEFT_METHOD_CG, tolerance=1d-13)
    call ok(solve(options, x, result))
    call check(logical(result%converged) .and. result%method == options%method, 'the result')
    call check_vector(x, solution, 'the solution')

    call weft_set_monitor(options, until_the_third)
    call fails(solve(options, x, result), WEFT_STOPPED, 'monitor')
    call check(monitored == 3 .and. result%iterations == 3, 'the monitor stops the solve')
    call check(abs(last_residual / result%residual - 1) < 1d-6, 'the monitor sees the residual')
    call check(result%error >= result%equilibrated_residual, 'a stopped solve tells of its error')

    options%preconditioner = weft_operator_from(give_up)
    call fails(solve(options, x, result), WEFT_UNSUPPORTED, 'no factors yet')
    call weft_vec_release(x)
  end subroutine
end module
