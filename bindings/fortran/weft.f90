! weft for Fortran: the one module that a program needs. See docs/fortran.md.
module weft
  use weft_api, c_assign => weft_assign, c_literal => weft_literal, c_read => weft_read, &
    c_vec_from => weft_vec_from, c_write => weft_write, c_from_csr => weft_matrix_from_csr, &
    c_vec_full => weft_vec_full, c_scalar => weft_scalar, c_constant => weft_constant, &
    c_fill_sequence => weft_fill_sequence, c_set => weft_set, c_get => weft_get, &
    c_solver_create => weft_solver_create
  use weft_c_strings, only: weft_c_text, weft_c_text_release, weft_text
  use weft_failures
  use weft_generics
  use weft_procedures
  implicit none

  ! weft_generics gives these calls with more forms.
  private :: c_assign, c_literal, c_read, c_vec_from, c_write, c_from_csr
  private :: c_vec_full, c_scalar, c_constant, c_fill_sequence, c_set, c_get
  private :: c_solver_create, solver_with_hints

  interface weft_solver_create
    module procedure solver_with_hints
  end interface
contains

  ! With `hints` as an argument, which then need not be a target.
  type(weft_solver) function solver_with_hints(matrix, options, hints) result(solver)
    type(weft_matrix), intent(in) :: matrix
    type(weft_solver_options), intent(in), optional :: options
    type(weft_hints), intent(in), optional, target :: hints
    type(weft_solver_options) :: whole
    if (present(options)) whole = options
    if (present(hints)) whole%hints = c_loc(hints)
    solver = c_solver_create(matrix, whole)
  end function

  type(weft_vec) function weft_map(op, operands)
    type(weft_op), intent(in) :: op
    type(weft_vec), intent(in) :: operands(:)
    weft_map = weft_map_list(op, operands, size(operands, kind=c_int))
  end function

  integer(c_int) function weft_map_into(op, destinations, operands)
    type(weft_op), intent(in) :: op
    type(weft_vec), intent(in) :: destinations(:), operands(:)
    weft_map_into = weft_map_into_list(op, destinations, size(destinations, kind=c_int), &
      operands, size(operands, kind=c_int))
  end function
end module
