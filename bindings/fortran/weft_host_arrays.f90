! Checks Fortran's arrays, whose types and sizes C cannot see, and finds their addresses.
module weft_host_arrays
  use weft_api
  use weft_failures
  implicit none
  private
  public :: address_of, block_of_array, checked_copy, csr_arrays, csr_matrix
contains

  ! The caller's array must be a contiguous target.
  type(c_ptr) function address_of(host)
    type(*), intent(in), target :: host(..)
    address_of = c_null_ptr
    if (size(host, kind=c_int64_t) > 0) address_of = c_loc(host)
  end function

  ! weft_read or weft_write, if the array has the vector's type and length.
  integer(c_int) function checked_copy(copy, name, vector, type, host) result(status)
    procedure(weft_read) :: copy
    character(*), intent(in) :: name
    type(weft_vec), intent(in) :: vector
    integer(c_int), intent(in) :: type
    type(*), target :: host(..)
    integer(c_int64_t) :: length
    integer(c_int) :: vector_type

    length = weft_vec_length(vector)
    vector_type = weft_vec_type(vector)
    if (length == size(host, kind=c_int64_t) .and. vector_type == type .and. rank(host) == 2) then
      if (weft_vec_columns(vector) > 1) then
        status = copy_transposed(copy, name, vector, host)
        return
      end if
    end if
    if (length < 0 .or. (length == size(host, kind=c_int64_t) .and. vector_type == type)) then
      status = copy(vector, address_of(host))
      return
    end if
    status = weft_fail(WEFT_INVALID, name // ': the array is ' // &
                       trim(spelled(type, size(host, kind=c_int64_t))) // ', and the vector ' // &
                       spelled(vector_type, length))
    ! As any call that fails, this one consumes an expression and tells the other ranks.
    call weft_vec_release(weft_add(weft_vec(), vector))
  end function

  ! A block holds one row after another, and Fortran's array one column after another.
  integer(c_int) function copy_transposed(copy, name, block, host) result(status)
    procedure(weft_read) :: copy
    character(*), intent(in) :: name
    type(weft_vec), intent(in) :: block
    type(*), target :: host(..)
    integer(c_int32_t), pointer :: by_columns(:, :, :)
    integer(c_int32_t), allocatable, target :: by_rows(:, :, :)
    integer(c_int64_t) :: words, rows, columns, j

    words = weft_type_size(weft_vec_type(block)) / 4
    rows = size(host, 1, c_int64_t)
    columns = size(host, 2, c_int64_t)
    if (columns /= weft_vec_columns(block)) then
      status = weft_fail(WEFT_INVALID, name // ': the array and the block differ in their columns')
      call weft_vec_release(weft_add(weft_vec(), block))
      return
    else if (rows == 0) then
      status = copy(block, c_null_ptr)
      return
    end if
    call c_f_pointer(address_of(host), by_columns, [words, rows, columns])
    allocate (by_rows(words, columns, rows))
    do j = 1, merge(columns, 0_c_int64_t, name == 'weft_write')
      by_rows(:, j, :) = by_columns(:, :, j)
    end do
    status = copy(block, c_loc(by_rows))
    do j = 1, merge(columns, 0_c_int64_t, name == 'weft_read' .and. status == WEFT_OK)
      by_columns(:, :, j) = by_rows(:, j, :)
    end do
  end function

  ! From an array of rows by columns.
  type(weft_vec) function block_of_array(context, type, host) result(block)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    type(*), target :: host(..)
    block = weft_block_zeros(context, type, size(host, 1, c_int64_t), size(host, 2, c_int32_t))
    if (checked_copy(weft_write, 'weft_write', block, type, host) == WEFT_OK) return
    call weft_vec_release(block)
    block = weft_vec()
  end function

  character(40) function spelled(type, length)
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    character(20) :: digits
    write (digits, '(i0)') length
    spelled = weft_type_name(type) // '[' // trim(digits) // ']'
  end function

  ! Describes one-based CSR arrays of these types, or fails and sets `rows` to -1.
  type(weft_arrays) function csr_arrays(types, row_start, col, values) result(arrays)
    integer(c_int), intent(in) :: types(3)
    type(*), intent(in), target :: row_start(..), col(..), values(..)
    integer(c_int) :: status

    arrays = weft_arrays(format=WEFT_CSR_, base=1, rows=size(row_start, kind=c_int64_t) - 1, &
                         row=address_of(row_start), row_type=types(1), &
                         col=address_of(col), col_type=types(2), &
                         values=address_of(values), value_type=types(3))
    if (arrays%rows < 0) then
      status = weft_fail(WEFT_INVALID, 'row_start is empty: it needs one element more than rows')
      return
    end if
    arrays%entries = last_start(arrays) - 1
    if (arrays%entries > min(size(col, kind=c_int64_t), size(values, kind=c_int64_t))) then
      status = weft_fail(WEFT_INVALID, 'row_start ends past the end of col or values')
      arrays%rows = -1
    end if
  end function

  integer(c_int64_t) function last_start(arrays)
    type(weft_arrays), intent(in) :: arrays
    integer(c_int32_t), pointer :: narrow(:)
    integer(c_int64_t), pointer :: wide(:)
    if (arrays%row_type == WEFT_I32) then
      call c_f_pointer(arrays%row, narrow, [arrays%rows + 1])
      last_start = narrow(arrays%rows + 1)
    else
      call c_f_pointer(arrays%row, wide, [arrays%rows + 1])
      last_start = wide(arrays%rows + 1)
    end if
  end function

  ! From the result of csr_arrays. The matrix is square unless `cols` is given.
  type(weft_matrix) function csr_matrix(context, arrays, cols, options, triangle) result(matrix)
    type(weft_context), intent(in) :: context
    type(weft_arrays), value :: arrays
    integer, intent(in), optional :: cols, triangle
    type(weft_matrix_options), intent(in), optional :: options
    arrays%cols = arrays%rows
    if (present(cols)) arrays%cols = cols
    if (present(triangle)) arrays%triangle = triangle
    matrix = weft_matrix()
    if (arrays%rows >= 0) matrix = weft_matrix_create(context, arrays, options)
  end function
end module
