! Complex vectors and matrices, against Fortran's own arithmetic.
module complex_numbers
  use checks
  implicit none
contains

  subroutine test_complex_numbers()
    complex(c_double_complex), parameter :: i = (0, 1), z(2) = [(1, 2), (3, -1)]
    complex(c_double_complex), parameter :: &
      dense(2, 2) = reshape([(2, 1), (0, 0), (0, -1), (4, 0)], [2, 2])
    complex(c_double_complex) :: found(2), total
    type(weft_vec) :: b, x
    type(weft_matrix) :: a
    type(weft_solver) :: solver

    x = weft_vec_from(context, z)
    a = weft_matrix_from_csr(context, [1, 3, 4], [1, 2, 2], [dense(1, :), dense(2, 2)])
    call ok(weft_read(weft_spmv(a, x) * i + 2, found))
    call check(all(abs(found - (matmul(dense, z) * i + 2)) < 1d-14), 'a complex product')
    call ok(weft_get(weft_dot(x, weft_spmv_adjoint(a, x)), 0_c_int64_t, total))
    call check(abs(total - dot_product(matmul(dense, z), z)) < 1d-13, 'the adjoint')

    b = weft_vec_from(context, matmul(dense, i * z))
    solver = weft_solver_create(a)
    call ok(weft_solve(solver, b, x))
    call ok(weft_read(x, found))
    call check(all(abs(found - i * z) < 1d-12), 'a complex solve')
    call weft_solver_release(solver)
    call weft_vec_release(b)
    call weft_matrix_release(a)
    call weft_vec_release(x)
  end subroutine
end module
