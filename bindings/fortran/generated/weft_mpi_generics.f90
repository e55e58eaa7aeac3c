! Generated from include/weft by the build target api-generate.
! A rank's rows as CSR arrays.
module weft_mpi_generics
  use weft_mpi_api, c_mpi_matrix => weft_mpi_matrix
  use weft_api
  use weft_host_arrays
  use weft_mpi_arrays
  implicit none
  private
  public :: weft_mpi_matrix

  interface weft_mpi_matrix
    procedure c_mpi_matrix, csr_i32_i32_f64, csr_i32_i32_f32, csr_i32_i32_c128, csr_i32_i32_c64, &
        csr_i32_i64_f64, csr_i32_i64_f32, csr_i32_i64_c128, csr_i32_i64_c64, csr_i64_i32_f64, &
        csr_i64_i32_f32, csr_i64_i32_c128, csr_i64_i32_c64, csr_i64_i64_f64, csr_i64_i64_f32, &
        csr_i64_i64_c128, csr_i64_i64_c64
  end interface
contains

  type(weft_matrix) function csr_i32_i32_f64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i32_f64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I32, &
        WEFT_F64], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i32_i32_f32(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i32_f32 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I32, &
        WEFT_F32], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i32_i32_c128(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i32_c128 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I32, &
        WEFT_C128], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i32_i32_c64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i32_c64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I32, &
        WEFT_C64], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i32_i64_f64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i64_f64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I64, &
        WEFT_F64], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i32_i64_f32(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i64_f32 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I64, &
        WEFT_F32], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i32_i64_c128(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i64_c128 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I64, &
        WEFT_C128], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i32_i64_c64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i32_i64_c64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I32, WEFT_I64, &
        WEFT_C64], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i32_f64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i32_f64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I32, &
        WEFT_F64], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i32_f32(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i32_f32 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I32, &
        WEFT_F32], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i32_c128(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i32_c128 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I32, &
        WEFT_C128], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i32_c64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i32_c64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I32, &
        WEFT_C64], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i64_f64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i64_f64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I64, &
        WEFT_F64], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i64_f32(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i64_f32 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I64, &
        WEFT_F32], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i64_c128(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i64_c128 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I64, &
        WEFT_C128], row_start, col, values), options)
  end function

  type(weft_matrix) function csr_i64_i64_c64(rows, cols, row_start, col, values, options)
    type(weft_space), intent(in) :: rows
    type(weft_space), intent(in) :: cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    type(weft_matrix_options), intent(in), optional :: options
    csr_i64_i64_c64 = distributed_csr_matrix(rows, cols, csr_arrays([WEFT_I64, WEFT_I64, &
        WEFT_C64], row_start, col, values), options)
  end function
end module
