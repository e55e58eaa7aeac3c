! Arrays, operators and numbers as operands.
module vectors
  use checks
  implicit none
  real(c_double), parameter :: xs(3) = [1.5d0, 2d0, 7d0], ys(3) = [3d0, 0.25d0, 2d0]
contains

  subroutine test_vectors()
    type(weft_vec) :: x, y
    x = weft_vec_from(context, xs)
    y = weft_vec_from(context, ys)
    call arrays_keep_their_types()
    call integers_keep_all_their_bits()
    call sections_and_ranks_are_copied()
    call random_numbers_fill_a_reversed_view()
    call a_wrong_array_is_refused(x)
    call operators_are_fortrans_own(x, y)
    call an_operator_from_text_maps(x, y)
    call weft_vec_release(x)
    call weft_vec_release(y)
  end subroutine

  subroutine arrays_keep_their_types()
    type(weft_vec) :: made(4)
    integer(c_int32_t) :: small(2)
    integer(c_int64_t) :: large(1)
    real(c_float) :: single(1)
    real(c_double) :: none(0)
    integer :: i
    made(1) = weft_vec_from(context, [7, -8])
    made(2) = weft_vec_from(context, [0_c_int64_t])
    made(3) = weft_vec_from(context, [0.1])
    made(4) = weft_vec_from(context, none)
    call ok(weft_write(made(2), [huge(large)]))
    call ok(weft_read(made(1), small))
    call ok(weft_read(made(2), large))
    call ok(weft_read(made(3), single))
    call ok(weft_read(made(4), none))
    call check(all(small == [7, -8]) .and. large(1) == huge(large), 'integers come back')
    call check(abs(single(1) - 0.1) <= 0, 'a float comes back')
    call ok(weft_assign(made(2), huge(large) - 1))
    call ok(weft_read(made(2), large))
    call check(large(1) == huge(large) - 1, 'an integer operand keeps all its bits')
    do i = 1, size(made)
      call weft_vec_release(made(i))
    end do
  end subroutine

  ! The leading 24 bits of Philox's first two words for the seed 0.
  subroutine random_numbers_fill_a_reversed_view()
    integer(c_int64_t), parameter :: n = 2
    real(c_float) :: got(n)
    type(weft_vec) :: x, backwards
    x = weft_vec_zeros(context, WEFT_F32, n)
    backwards = weft_vec_slice(x, n - 1, n, -1_c_int64_t)
    call ok(weft_assign(backwards, &
      weft_random_uniform(weft_index(context, WEFT_I64, n), weft_literal(0), WEFT_F32)))
    call ok(weft_read(x, got))
    call check(all(nint(got * 2**24) == [int(z'e169c5'), int(z'6627e8')]), 'the published numbers')
    call weft_vec_release(backwards)
    call weft_vec_release(x)
  end subroutine

  subroutine integers_keep_all_their_bits()
    integer(c_int64_t), parameter :: odd = 2_c_int64_t**53 + 1, n = 3
    integer(c_int64_t) :: got(n), one
    type(weft_vec) :: x, s
    x = weft_vec_full(context, WEFT_I64, n, odd)
    s = weft_scalar(context, WEFT_I64, -odd)
    call ok(weft_set(x, 0_c_int64_t, huge(odd)))
    call ok(weft_set(x, 2_c_int64_t, 7))
    call ok(weft_read(x, got))
    call check(all(got == [huge(odd), odd, 7_c_int64_t]), 'full and set are exact')
    call ok(weft_fill_sequence(x, odd, 2_c_int64_t))
    one = 0
    call ok(weft_get(x + s + weft_constant(context, WEFT_I64, n, odd), 2_c_int64_t, one))
    call check(one == odd + 4, 'scalars, constants, sequences and get are exact')
    call weft_vec_release(x)
    call weft_vec_release(s)
  end subroutine

  subroutine sections_and_ranks_are_copied()
    integer :: grid(2, 3)
    type(weft_vec) :: whole, row
    grid = reshape([1, 2, 3, 4, 5, 6], shape(grid))
    whole = weft_vec_from(context, grid)
    call check(weft_vec_length(whole) == 6, 'a vector has all the elements of an array')
    row = weft_vec_from(context, grid(1, 3:1:-1))
    call ok(weft_read(row, grid(2, :)))
    call check(all([grid] == [1, 5, 3, 3, 5, 1]), 'sections with strides are read and written')
    call weft_vec_release(whole)
    call weft_vec_release(row)
  end subroutine

  subroutine a_wrong_array_is_refused(x)
    type(weft_vec), intent(in) :: x
    type(weft_vec) :: expression
    real(c_double) :: short(2)
    short = 5
    expression = -x
    call fails(weft_read(expression, short), WEFT_INVALID, &
               'weft_read: the array is double[2], and the vector double[3]')
    call check(all(abs(short - 5) <= 0), 'a refused read leaves the array alone')
    call fails(weft_read(expression, short), WEFT_INVALID, 'consumed')
    call fails(weft_write(x, [1, 2, 3]), WEFT_INVALID, 'weft_write: the array is int32_t[3]')
    call check_vector(x, xs, 'a refused write leaves the vector alone')
  end subroutine

  subroutine operators_are_fortrans_own(x, y)
    type(weft_vec), intent(in) :: x, y
    real(c_double) :: dot
    ! The same operand twice is two expressions, each of which is consumed once.
    call check_vector((x - y) * (x - y) / (-x) + (+x)**y + (2 - x / 0.3d0) * 3.5 + &
                      2d0**(y - 1) / 4, &
                      (xs - ys)**2 / (-xs) + xs**ys + (2 - xs / 0.3d0) * 3.5 + 2d0**(ys - 1) / 4, &
                      'the operators')
    call ok(weft_read(weft_dot(x, y), dot))
    call check(abs(dot - dot_product(xs, ys)) <= 0, 'a scalar is read into a number')
  end subroutine

  subroutine an_operator_from_text_maps(x, y)
    type(weft_vec), intent(in) :: x, y
    type(weft_op) :: op
    op = weft_op(result=weft_c_text('double'), body=weft_c_text('{ return a * b - c; }'), &
                 parameters=weft_c_text('(double a, double b, double c)'))
    call check_vector(weft_map(op, [x + 1, weft_literal(3), y]), (xs + 1) * 3 - ys, 'a map')
    call weft_c_text_release(op%result)
    call weft_c_text_release(op%parameters)
    call weft_c_text_release(op%body)
  end subroutine
end module
