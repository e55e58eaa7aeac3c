! Generated from include/weft by the build target api-generate.
! Operators, numbers as operands, and arrays.
module weft_generics
  use weft_api, c_literal => weft_literal, c_assign => weft_assign, c_vec_from => weft_vec_from, &
      c_block_from => weft_block_from, c_read => weft_read, c_write => weft_write, c_vec_full => &
      weft_vec_full, c_scalar => weft_scalar, c_constant => weft_constant, c_fill_sequence => &
      weft_fill_sequence, c_set => weft_set, c_get => weft_get, c_matrix_from_csr => &
      weft_matrix_from_csr
  use weft_host_arrays
  implicit none
  private
  public :: operator(+), operator(-), operator(*), operator(/), operator(**), weft_literal, &
      weft_assign, weft_vec_from, weft_block_from, weft_read, weft_write, weft_vec_full, &
      weft_scalar, weft_constant, weft_fill_sequence, weft_set, weft_get, weft_matrix_from_csr

  interface operator(+)
    procedure plus_vec, add_vecs, add_vec_f64, add_f64_vec, add_vec_f32, add_f32_vec, &
        add_vec_c128, add_c128_vec, add_vec_c64, add_c64_vec, add_vec_i64, add_i64_vec, &
        add_vec_i32, add_i32_vec
  end interface

  interface operator(-)
    procedure neg_vec, sub_vecs, sub_vec_f64, sub_f64_vec, sub_vec_f32, sub_f32_vec, sub_vec_c128, &
        sub_c128_vec, sub_vec_c64, sub_c64_vec, sub_vec_i64, sub_i64_vec, sub_vec_i32, sub_i32_vec
  end interface

  interface operator(*)
    procedure mul_vecs, mul_vec_f64, mul_f64_vec, mul_vec_f32, mul_f32_vec, mul_vec_c128, &
        mul_c128_vec, mul_vec_c64, mul_c64_vec, mul_vec_i64, mul_i64_vec, mul_vec_i32, mul_i32_vec
  end interface

  interface operator(/)
    procedure div_vecs, div_vec_f64, div_f64_vec, div_vec_f32, div_f32_vec, div_vec_c128, &
        div_c128_vec, div_vec_c64, div_c64_vec, div_vec_i64, div_i64_vec, div_vec_i32, div_i32_vec
  end interface

  interface operator(**)
    procedure pow_vecs, pow_vec_f64, pow_f64_vec, pow_vec_f32, pow_f32_vec, pow_vec_c128, &
        pow_c128_vec, pow_vec_c64, pow_c64_vec, pow_vec_i64, pow_i64_vec, pow_vec_i32, pow_i32_vec
  end interface

  interface weft_literal
    procedure literal_f64, literal_f32, literal_c128, literal_c64, literal_i64, literal_i32
  end interface

  interface weft_assign
    procedure c_assign, assign_f64, assign_f32, assign_c128, assign_c64, assign_i64, assign_i32
  end interface

  interface weft_vec_from
    procedure c_vec_from, vec_from_f64, vec_from_f32, vec_from_c128, vec_from_c64, vec_from_i64, &
        vec_from_i32
  end interface

  interface weft_block_from
    procedure c_block_from, block_from_f64, block_from_f32, block_from_c128, block_from_c64, &
        block_from_i64, block_from_i32
  end interface

  interface weft_read
    procedure c_read, read_f64, read_f32, read_c128, read_c64, read_i64, read_i32
  end interface

  interface weft_write
    procedure c_write, write_f64, write_f32, write_c128, write_c64, write_i64, write_i32
  end interface

  interface weft_vec_full
    procedure c_vec_full, vec_full_c128, vec_full_c64, vec_full_i64, vec_full_i32
  end interface

  interface weft_scalar
    procedure c_scalar, scalar_c128, scalar_c64, scalar_i64, scalar_i32
  end interface

  interface weft_constant
    procedure c_constant, constant_c128, constant_c64, constant_i64, constant_i32
  end interface

  interface weft_fill_sequence
    procedure c_fill_sequence, fill_sequence_c128, fill_sequence_c64, fill_sequence_i64, &
        fill_sequence_i32
  end interface

  interface weft_set
    procedure c_set, set_c128, set_c64, set_i64, set_i32
  end interface

  interface weft_get
    procedure c_get, get_c128, get_i64
  end interface

  interface weft_matrix_from_csr
    procedure c_matrix_from_csr, csr_i32_i32_f64, csr_i32_i32_f32, csr_i32_i32_c128, &
        csr_i32_i32_c64, csr_i32_i64_f64, csr_i32_i64_f32, csr_i32_i64_c128, csr_i32_i64_c64, &
        csr_i64_i32_f64, csr_i64_i32_f32, csr_i64_i32_c128, csr_i64_i32_c64, csr_i64_i64_f64, &
        csr_i64_i64_f32, csr_i64_i64_c128, csr_i64_i64_c64
  end interface
contains

  type(weft_vec) function plus_vec(a)
    type(weft_vec), intent(in) :: a
    plus_vec = a
  end function

  type(weft_vec) function neg_vec(a)
    type(weft_vec), intent(in) :: a
    neg_vec = weft_neg(a)
  end function

  type(weft_vec) function add_vecs(a, b)
    type(weft_vec), intent(in) :: a
    type(weft_vec), intent(in) :: b
    add_vecs = weft_add(a, b)
  end function

  type(weft_vec) function sub_vecs(a, b)
    type(weft_vec), intent(in) :: a
    type(weft_vec), intent(in) :: b
    sub_vecs = weft_sub(a, b)
  end function

  type(weft_vec) function mul_vecs(a, b)
    type(weft_vec), intent(in) :: a
    type(weft_vec), intent(in) :: b
    mul_vecs = weft_mul(a, b)
  end function

  type(weft_vec) function div_vecs(a, b)
    type(weft_vec), intent(in) :: a
    type(weft_vec), intent(in) :: b
    div_vecs = weft_div(a, b)
  end function

  type(weft_vec) function pow_vecs(a, b)
    type(weft_vec), intent(in) :: a
    type(weft_vec), intent(in) :: b
    pow_vecs = weft_pow(a, b)
  end function

  type(weft_vec) function literal_f64(value)
    real(c_double), intent(in) :: value
    literal_f64 = c_literal(real(value, c_double))
  end function

  integer(c_int) function assign_f64(destination, value)
    type(weft_vec), intent(in) :: destination
    real(c_double), intent(in) :: value
    assign_f64 = c_assign(destination, weft_literal(value))
  end function

  type(weft_vec) function add_vec_f64(a, b)
    type(weft_vec), intent(in) :: a
    real(c_double), intent(in) :: b
    add_vec_f64 = weft_add(a, weft_literal(b))
  end function

  type(weft_vec) function add_f64_vec(a, b)
    real(c_double), intent(in) :: a
    type(weft_vec), intent(in) :: b
    add_f64_vec = weft_add(weft_literal(a), b)
  end function

  type(weft_vec) function sub_vec_f64(a, b)
    type(weft_vec), intent(in) :: a
    real(c_double), intent(in) :: b
    sub_vec_f64 = weft_sub(a, weft_literal(b))
  end function

  type(weft_vec) function sub_f64_vec(a, b)
    real(c_double), intent(in) :: a
    type(weft_vec), intent(in) :: b
    sub_f64_vec = weft_sub(weft_literal(a), b)
  end function

  type(weft_vec) function mul_vec_f64(a, b)
    type(weft_vec), intent(in) :: a
    real(c_double), intent(in) :: b
    mul_vec_f64 = weft_mul(a, weft_literal(b))
  end function

  type(weft_vec) function mul_f64_vec(a, b)
    real(c_double), intent(in) :: a
    type(weft_vec), intent(in) :: b
    mul_f64_vec = weft_mul(weft_literal(a), b)
  end function

  type(weft_vec) function div_vec_f64(a, b)
    type(weft_vec), intent(in) :: a
    real(c_double), intent(in) :: b
    div_vec_f64 = weft_div(a, weft_literal(b))
  end function

  type(weft_vec) function div_f64_vec(a, b)
    real(c_double), intent(in) :: a
    type(weft_vec), intent(in) :: b
    div_f64_vec = weft_div(weft_literal(a), b)
  end function

  type(weft_vec) function pow_vec_f64(a, b)
    type(weft_vec), intent(in) :: a
    real(c_double), intent(in) :: b
    pow_vec_f64 = weft_pow(a, weft_literal(b))
  end function

  type(weft_vec) function pow_f64_vec(a, b)
    real(c_double), intent(in) :: a
    type(weft_vec), intent(in) :: b
    pow_f64_vec = weft_pow(weft_literal(a), b)
  end function

  type(weft_vec) function vec_from_f64(context, host)
    type(weft_context), intent(in) :: context
    real(c_double), intent(in), contiguous, target :: host(..)
    vec_from_f64 = c_vec_from(context, WEFT_F64, size(host, kind=c_int64_t), address_of(host))
  end function

  type(weft_vec) function block_from_f64(context, host)
    type(weft_context), intent(in) :: context
    real(c_double), intent(in), contiguous, target :: host(:, :)
    block_from_f64 = block_of_array(context, WEFT_F64, host)
  end function

  integer(c_int) function read_f64(vector, host)
    type(weft_vec), intent(in) :: vector
    real(c_double), intent(inout), contiguous, target :: host(..)
    read_f64 = checked_copy(c_read, 'weft_read', vector, WEFT_F64, host)
  end function

  integer(c_int) function write_f64(vector, host)
    type(weft_vec), intent(in) :: vector
    real(c_double), intent(in), contiguous, target :: host(..)
    write_f64 = checked_copy(c_write, 'weft_write', vector, WEFT_F64, host)
  end function

  type(weft_vec) function literal_f32(value)
    real(c_float), intent(in) :: value
    literal_f32 = c_literal(real(value, c_double))
  end function

  integer(c_int) function assign_f32(destination, value)
    type(weft_vec), intent(in) :: destination
    real(c_float), intent(in) :: value
    assign_f32 = c_assign(destination, weft_literal(value))
  end function

  type(weft_vec) function add_vec_f32(a, b)
    type(weft_vec), intent(in) :: a
    real(c_float), intent(in) :: b
    add_vec_f32 = weft_add(a, weft_literal(b))
  end function

  type(weft_vec) function add_f32_vec(a, b)
    real(c_float), intent(in) :: a
    type(weft_vec), intent(in) :: b
    add_f32_vec = weft_add(weft_literal(a), b)
  end function

  type(weft_vec) function sub_vec_f32(a, b)
    type(weft_vec), intent(in) :: a
    real(c_float), intent(in) :: b
    sub_vec_f32 = weft_sub(a, weft_literal(b))
  end function

  type(weft_vec) function sub_f32_vec(a, b)
    real(c_float), intent(in) :: a
    type(weft_vec), intent(in) :: b
    sub_f32_vec = weft_sub(weft_literal(a), b)
  end function

  type(weft_vec) function mul_vec_f32(a, b)
    type(weft_vec), intent(in) :: a
    real(c_float), intent(in) :: b
    mul_vec_f32 = weft_mul(a, weft_literal(b))
  end function

  type(weft_vec) function mul_f32_vec(a, b)
    real(c_float), intent(in) :: a
    type(weft_vec), intent(in) :: b
    mul_f32_vec = weft_mul(weft_literal(a), b)
  end function

  type(weft_vec) function div_vec_f32(a, b)
    type(weft_vec), intent(in) :: a
    real(c_float), intent(in) :: b
    div_vec_f32 = weft_div(a, weft_literal(b))
  end function

  type(weft_vec) function div_f32_vec(a, b)
    real(c_float), intent(in) :: a
    type(weft_vec), intent(in) :: b
    div_f32_vec = weft_div(weft_literal(a), b)
  end function

  type(weft_vec) function pow_vec_f32(a, b)
    type(weft_vec), intent(in) :: a
    real(c_float), intent(in) :: b
    pow_vec_f32 = weft_pow(a, weft_literal(b))
  end function

  type(weft_vec) function pow_f32_vec(a, b)
    real(c_float), intent(in) :: a
    type(weft_vec), intent(in) :: b
    pow_f32_vec = weft_pow(weft_literal(a), b)
  end function

  type(weft_vec) function vec_from_f32(context, host)
    type(weft_context), intent(in) :: context
    real(c_float), intent(in), contiguous, target :: host(..)
    vec_from_f32 = c_vec_from(context, WEFT_F32, size(host, kind=c_int64_t), address_of(host))
  end function

  type(weft_vec) function block_from_f32(context, host)
    type(weft_context), intent(in) :: context
    real(c_float), intent(in), contiguous, target :: host(:, :)
    block_from_f32 = block_of_array(context, WEFT_F32, host)
  end function

  integer(c_int) function read_f32(vector, host)
    type(weft_vec), intent(in) :: vector
    real(c_float), intent(inout), contiguous, target :: host(..)
    read_f32 = checked_copy(c_read, 'weft_read', vector, WEFT_F32, host)
  end function

  integer(c_int) function write_f32(vector, host)
    type(weft_vec), intent(in) :: vector
    real(c_float), intent(in), contiguous, target :: host(..)
    write_f32 = checked_copy(c_write, 'weft_write', vector, WEFT_F32, host)
  end function

  type(weft_vec) function literal_c128(value)
    complex(c_double_complex), intent(in) :: value
    literal_c128 = weft_literal_complex(real(value, c_double), real(aimag(value), c_double))
  end function

  integer(c_int) function assign_c128(destination, value)
    type(weft_vec), intent(in) :: destination
    complex(c_double_complex), intent(in) :: value
    assign_c128 = c_assign(destination, weft_literal(value))
  end function

  type(weft_vec) function add_vec_c128(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_double_complex), intent(in) :: b
    add_vec_c128 = weft_add(a, weft_literal(b))
  end function

  type(weft_vec) function add_c128_vec(a, b)
    complex(c_double_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    add_c128_vec = weft_add(weft_literal(a), b)
  end function

  type(weft_vec) function sub_vec_c128(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_double_complex), intent(in) :: b
    sub_vec_c128 = weft_sub(a, weft_literal(b))
  end function

  type(weft_vec) function sub_c128_vec(a, b)
    complex(c_double_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    sub_c128_vec = weft_sub(weft_literal(a), b)
  end function

  type(weft_vec) function mul_vec_c128(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_double_complex), intent(in) :: b
    mul_vec_c128 = weft_mul(a, weft_literal(b))
  end function

  type(weft_vec) function mul_c128_vec(a, b)
    complex(c_double_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    mul_c128_vec = weft_mul(weft_literal(a), b)
  end function

  type(weft_vec) function div_vec_c128(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_double_complex), intent(in) :: b
    div_vec_c128 = weft_div(a, weft_literal(b))
  end function

  type(weft_vec) function div_c128_vec(a, b)
    complex(c_double_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    div_c128_vec = weft_div(weft_literal(a), b)
  end function

  type(weft_vec) function pow_vec_c128(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_double_complex), intent(in) :: b
    pow_vec_c128 = weft_pow(a, weft_literal(b))
  end function

  type(weft_vec) function pow_c128_vec(a, b)
    complex(c_double_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    pow_c128_vec = weft_pow(weft_literal(a), b)
  end function

  type(weft_vec) function vec_from_c128(context, host)
    type(weft_context), intent(in) :: context
    complex(c_double_complex), intent(in), contiguous, target :: host(..)
    vec_from_c128 = c_vec_from(context, WEFT_C128, size(host, kind=c_int64_t), address_of(host))
  end function

  type(weft_vec) function block_from_c128(context, host)
    type(weft_context), intent(in) :: context
    complex(c_double_complex), intent(in), contiguous, target :: host(:, :)
    block_from_c128 = block_of_array(context, WEFT_C128, host)
  end function

  integer(c_int) function read_c128(vector, host)
    type(weft_vec), intent(in) :: vector
    complex(c_double_complex), intent(inout), contiguous, target :: host(..)
    read_c128 = checked_copy(c_read, 'weft_read', vector, WEFT_C128, host)
  end function

  integer(c_int) function write_c128(vector, host)
    type(weft_vec), intent(in) :: vector
    complex(c_double_complex), intent(in), contiguous, target :: host(..)
    write_c128 = checked_copy(c_write, 'weft_write', vector, WEFT_C128, host)
  end function

  type(weft_vec) function vec_full_c128(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    complex(c_double_complex), intent(in) :: value
    vec_full_c128 = weft_vec_full_literal(context, type, length, weft_literal(value))
  end function

  type(weft_vec) function scalar_c128(context, type, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    complex(c_double_complex), intent(in) :: value
    scalar_c128 = weft_scalar_literal(context, type, weft_literal(value))
  end function

  type(weft_vec) function constant_c128(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    complex(c_double_complex), intent(in) :: value
    constant_c128 = weft_constant_literal(context, type, length, weft_literal(value))
  end function

  integer(c_int) function fill_sequence_c128(vector, first, step)
    type(weft_vec), intent(in) :: vector
    complex(c_double_complex), intent(in) :: first
    complex(c_double_complex), intent(in) :: step
    fill_sequence_c128 = weft_fill_sequence_literal(vector, weft_literal(first), &
        weft_literal(step))
  end function

  integer(c_int) function set_c128(vector, index, value)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in) :: index
    complex(c_double_complex), intent(in) :: value
    set_c128 = weft_set_literal(vector, index, weft_literal(value))
  end function

  integer(c_int) function get_c128(vector, index, value)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in) :: index
    complex(c_double_complex), intent(inout) :: value
    get_c128 = weft_get_complex(vector, index, value)
  end function

  type(weft_vec) function literal_c64(value)
    complex(c_float_complex), intent(in) :: value
    literal_c64 = weft_literal_complex(real(value, c_double), real(aimag(value), c_double))
  end function

  integer(c_int) function assign_c64(destination, value)
    type(weft_vec), intent(in) :: destination
    complex(c_float_complex), intent(in) :: value
    assign_c64 = c_assign(destination, weft_literal(value))
  end function

  type(weft_vec) function add_vec_c64(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_float_complex), intent(in) :: b
    add_vec_c64 = weft_add(a, weft_literal(b))
  end function

  type(weft_vec) function add_c64_vec(a, b)
    complex(c_float_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    add_c64_vec = weft_add(weft_literal(a), b)
  end function

  type(weft_vec) function sub_vec_c64(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_float_complex), intent(in) :: b
    sub_vec_c64 = weft_sub(a, weft_literal(b))
  end function

  type(weft_vec) function sub_c64_vec(a, b)
    complex(c_float_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    sub_c64_vec = weft_sub(weft_literal(a), b)
  end function

  type(weft_vec) function mul_vec_c64(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_float_complex), intent(in) :: b
    mul_vec_c64 = weft_mul(a, weft_literal(b))
  end function

  type(weft_vec) function mul_c64_vec(a, b)
    complex(c_float_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    mul_c64_vec = weft_mul(weft_literal(a), b)
  end function

  type(weft_vec) function div_vec_c64(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_float_complex), intent(in) :: b
    div_vec_c64 = weft_div(a, weft_literal(b))
  end function

  type(weft_vec) function div_c64_vec(a, b)
    complex(c_float_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    div_c64_vec = weft_div(weft_literal(a), b)
  end function

  type(weft_vec) function pow_vec_c64(a, b)
    type(weft_vec), intent(in) :: a
    complex(c_float_complex), intent(in) :: b
    pow_vec_c64 = weft_pow(a, weft_literal(b))
  end function

  type(weft_vec) function pow_c64_vec(a, b)
    complex(c_float_complex), intent(in) :: a
    type(weft_vec), intent(in) :: b
    pow_c64_vec = weft_pow(weft_literal(a), b)
  end function

  type(weft_vec) function vec_from_c64(context, host)
    type(weft_context), intent(in) :: context
    complex(c_float_complex), intent(in), contiguous, target :: host(..)
    vec_from_c64 = c_vec_from(context, WEFT_C64, size(host, kind=c_int64_t), address_of(host))
  end function

  type(weft_vec) function block_from_c64(context, host)
    type(weft_context), intent(in) :: context
    complex(c_float_complex), intent(in), contiguous, target :: host(:, :)
    block_from_c64 = block_of_array(context, WEFT_C64, host)
  end function

  integer(c_int) function read_c64(vector, host)
    type(weft_vec), intent(in) :: vector
    complex(c_float_complex), intent(inout), contiguous, target :: host(..)
    read_c64 = checked_copy(c_read, 'weft_read', vector, WEFT_C64, host)
  end function

  integer(c_int) function write_c64(vector, host)
    type(weft_vec), intent(in) :: vector
    complex(c_float_complex), intent(in), contiguous, target :: host(..)
    write_c64 = checked_copy(c_write, 'weft_write', vector, WEFT_C64, host)
  end function

  type(weft_vec) function vec_full_c64(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    complex(c_float_complex), intent(in) :: value
    vec_full_c64 = weft_vec_full_literal(context, type, length, weft_literal(value))
  end function

  type(weft_vec) function scalar_c64(context, type, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    complex(c_float_complex), intent(in) :: value
    scalar_c64 = weft_scalar_literal(context, type, weft_literal(value))
  end function

  type(weft_vec) function constant_c64(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    complex(c_float_complex), intent(in) :: value
    constant_c64 = weft_constant_literal(context, type, length, weft_literal(value))
  end function

  integer(c_int) function fill_sequence_c64(vector, first, step)
    type(weft_vec), intent(in) :: vector
    complex(c_float_complex), intent(in) :: first
    complex(c_float_complex), intent(in) :: step
    fill_sequence_c64 = weft_fill_sequence_literal(vector, weft_literal(first), &
        weft_literal(step))
  end function

  integer(c_int) function set_c64(vector, index, value)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in) :: index
    complex(c_float_complex), intent(in) :: value
    set_c64 = weft_set_literal(vector, index, weft_literal(value))
  end function

  type(weft_vec) function literal_i64(value)
    integer(c_int64_t), intent(in) :: value
    literal_i64 = weft_literal_int(int(value, c_int64_t))
  end function

  integer(c_int) function assign_i64(destination, value)
    type(weft_vec), intent(in) :: destination
    integer(c_int64_t), intent(in) :: value
    assign_i64 = c_assign(destination, weft_literal(value))
  end function

  type(weft_vec) function add_vec_i64(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int64_t), intent(in) :: b
    add_vec_i64 = weft_add(a, weft_literal(b))
  end function

  type(weft_vec) function add_i64_vec(a, b)
    integer(c_int64_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    add_i64_vec = weft_add(weft_literal(a), b)
  end function

  type(weft_vec) function sub_vec_i64(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int64_t), intent(in) :: b
    sub_vec_i64 = weft_sub(a, weft_literal(b))
  end function

  type(weft_vec) function sub_i64_vec(a, b)
    integer(c_int64_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    sub_i64_vec = weft_sub(weft_literal(a), b)
  end function

  type(weft_vec) function mul_vec_i64(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int64_t), intent(in) :: b
    mul_vec_i64 = weft_mul(a, weft_literal(b))
  end function

  type(weft_vec) function mul_i64_vec(a, b)
    integer(c_int64_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    mul_i64_vec = weft_mul(weft_literal(a), b)
  end function

  type(weft_vec) function div_vec_i64(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int64_t), intent(in) :: b
    div_vec_i64 = weft_div(a, weft_literal(b))
  end function

  type(weft_vec) function div_i64_vec(a, b)
    integer(c_int64_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    div_i64_vec = weft_div(weft_literal(a), b)
  end function

  type(weft_vec) function pow_vec_i64(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int64_t), intent(in) :: b
    pow_vec_i64 = weft_pow(a, weft_literal(b))
  end function

  type(weft_vec) function pow_i64_vec(a, b)
    integer(c_int64_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    pow_i64_vec = weft_pow(weft_literal(a), b)
  end function

  type(weft_vec) function vec_from_i64(context, host)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: host(..)
    vec_from_i64 = c_vec_from(context, WEFT_I64, size(host, kind=c_int64_t), address_of(host))
  end function

  type(weft_vec) function block_from_i64(context, host)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: host(:, :)
    block_from_i64 = block_of_array(context, WEFT_I64, host)
  end function

  integer(c_int) function read_i64(vector, host)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(inout), contiguous, target :: host(..)
    read_i64 = checked_copy(c_read, 'weft_read', vector, WEFT_I64, host)
  end function

  integer(c_int) function write_i64(vector, host)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in), contiguous, target :: host(..)
    write_i64 = checked_copy(c_write, 'weft_write', vector, WEFT_I64, host)
  end function

  type(weft_vec) function vec_full_i64(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    integer(c_int64_t), intent(in) :: value
    vec_full_i64 = weft_vec_full_literal(context, type, length, weft_literal(value))
  end function

  type(weft_vec) function scalar_i64(context, type, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: value
    scalar_i64 = weft_scalar_literal(context, type, weft_literal(value))
  end function

  type(weft_vec) function constant_i64(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    integer(c_int64_t), intent(in) :: value
    constant_i64 = weft_constant_literal(context, type, length, weft_literal(value))
  end function

  integer(c_int) function fill_sequence_i64(vector, first, step)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in) :: first
    integer(c_int64_t), intent(in) :: step
    fill_sequence_i64 = weft_fill_sequence_literal(vector, weft_literal(first), &
        weft_literal(step))
  end function

  integer(c_int) function set_i64(vector, index, value)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in) :: index
    integer(c_int64_t), intent(in) :: value
    set_i64 = weft_set_literal(vector, index, weft_literal(value))
  end function

  integer(c_int) function get_i64(vector, index, value)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in) :: index
    integer(c_int64_t), intent(inout) :: value
    get_i64 = weft_get_int(vector, index, value)
  end function

  type(weft_vec) function literal_i32(value)
    integer(c_int32_t), intent(in) :: value
    literal_i32 = weft_literal_int(int(value, c_int64_t))
  end function

  integer(c_int) function assign_i32(destination, value)
    type(weft_vec), intent(in) :: destination
    integer(c_int32_t), intent(in) :: value
    assign_i32 = c_assign(destination, weft_literal(value))
  end function

  type(weft_vec) function add_vec_i32(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int32_t), intent(in) :: b
    add_vec_i32 = weft_add(a, weft_literal(b))
  end function

  type(weft_vec) function add_i32_vec(a, b)
    integer(c_int32_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    add_i32_vec = weft_add(weft_literal(a), b)
  end function

  type(weft_vec) function sub_vec_i32(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int32_t), intent(in) :: b
    sub_vec_i32 = weft_sub(a, weft_literal(b))
  end function

  type(weft_vec) function sub_i32_vec(a, b)
    integer(c_int32_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    sub_i32_vec = weft_sub(weft_literal(a), b)
  end function

  type(weft_vec) function mul_vec_i32(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int32_t), intent(in) :: b
    mul_vec_i32 = weft_mul(a, weft_literal(b))
  end function

  type(weft_vec) function mul_i32_vec(a, b)
    integer(c_int32_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    mul_i32_vec = weft_mul(weft_literal(a), b)
  end function

  type(weft_vec) function div_vec_i32(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int32_t), intent(in) :: b
    div_vec_i32 = weft_div(a, weft_literal(b))
  end function

  type(weft_vec) function div_i32_vec(a, b)
    integer(c_int32_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    div_i32_vec = weft_div(weft_literal(a), b)
  end function

  type(weft_vec) function pow_vec_i32(a, b)
    type(weft_vec), intent(in) :: a
    integer(c_int32_t), intent(in) :: b
    pow_vec_i32 = weft_pow(a, weft_literal(b))
  end function

  type(weft_vec) function pow_i32_vec(a, b)
    integer(c_int32_t), intent(in) :: a
    type(weft_vec), intent(in) :: b
    pow_i32_vec = weft_pow(weft_literal(a), b)
  end function

  type(weft_vec) function vec_from_i32(context, host)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: host(..)
    vec_from_i32 = c_vec_from(context, WEFT_I32, size(host, kind=c_int64_t), address_of(host))
  end function

  type(weft_vec) function block_from_i32(context, host)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: host(:, :)
    block_from_i32 = block_of_array(context, WEFT_I32, host)
  end function

  integer(c_int) function read_i32(vector, host)
    type(weft_vec), intent(in) :: vector
    integer(c_int32_t), intent(inout), contiguous, target :: host(..)
    read_i32 = checked_copy(c_read, 'weft_read', vector, WEFT_I32, host)
  end function

  integer(c_int) function write_i32(vector, host)
    type(weft_vec), intent(in) :: vector
    integer(c_int32_t), intent(in), contiguous, target :: host(..)
    write_i32 = checked_copy(c_write, 'weft_write', vector, WEFT_I32, host)
  end function

  type(weft_vec) function vec_full_i32(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    integer(c_int32_t), intent(in) :: value
    vec_full_i32 = weft_vec_full_literal(context, type, length, weft_literal(value))
  end function

  type(weft_vec) function scalar_i32(context, type, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int32_t), intent(in) :: value
    scalar_i32 = weft_scalar_literal(context, type, weft_literal(value))
  end function

  type(weft_vec) function constant_i32(context, type, length, value)
    type(weft_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: length
    integer(c_int32_t), intent(in) :: value
    constant_i32 = weft_constant_literal(context, type, length, weft_literal(value))
  end function

  integer(c_int) function fill_sequence_i32(vector, first, step)
    type(weft_vec), intent(in) :: vector
    integer(c_int32_t), intent(in) :: first
    integer(c_int32_t), intent(in) :: step
    fill_sequence_i32 = weft_fill_sequence_literal(vector, weft_literal(first), &
        weft_literal(step))
  end function

  integer(c_int) function set_i32(vector, index, value)
    type(weft_vec), intent(in) :: vector
    integer(c_int64_t), intent(in) :: index
    integer(c_int32_t), intent(in) :: value
    set_i32 = weft_set_literal(vector, index, weft_literal(value))
  end function

  type(weft_matrix) function csr_i32_i32_f64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i32_f64 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I32, WEFT_F64], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i32_i32_f32(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i32_f32 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I32, WEFT_F32], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i32_i32_c128(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i32_c128 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I32, WEFT_C128], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i32_i32_c64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i32_c64 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I32, WEFT_C64], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i32_i64_f64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i64_f64 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I64, WEFT_F64], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i32_i64_f32(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i64_f32 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I64, WEFT_F32], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i32_i64_c128(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i64_c128 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I64, WEFT_C128], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i32_i64_c64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i32_i64_c64 = csr_matrix(context, csr_arrays([WEFT_I32, WEFT_I64, WEFT_C64], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i32_f64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i32_f64 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I32, WEFT_F64], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i32_f32(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i32_f32 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I32, WEFT_F32], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i32_c128(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i32_c128 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I32, WEFT_C128], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i32_c64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int32_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i32_c64 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I32, WEFT_C64], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i64_f64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i64_f64 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I64, WEFT_F64], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i64_f32(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    real(c_float), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i64_f32 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I64, WEFT_F32], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i64_c128(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_double_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i64_c128 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I64, WEFT_C128], row_start, &
        col, values), cols, options, triangle)
  end function

  type(weft_matrix) function csr_i64_i64_c64(context, row_start, col, values, cols, options, &
      triangle)
    type(weft_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:)
    integer(c_int64_t), intent(in), contiguous, target :: col(:)
    complex(c_float_complex), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: cols
    type(weft_matrix_options), intent(in), optional :: options
    integer, intent(in), optional :: triangle
    csr_i64_i64_c64 = csr_matrix(context, csr_arrays([WEFT_I64, WEFT_I64, WEFT_C64], row_start, &
        col, values), cols, options, triangle)
  end function
end module
