! Sorts and scatters, whose indices count from 0 as in C.
module sorting
  use checks
  implicit none
contains

  subroutine test_sorting()
    type(weft_vec) :: keys, values, moved, at
    keys = weft_vec_from(context, [2.5d0, -1d0, 2.5d0])
    values = weft_vec_from(context, [10d0, 20d0, 30d0])
    at = weft_vec_from(context, [2, 0, 2])
    call ok(weft_sort_by_key(keys, values, WEFT_DESCENDING, sorted_values=moved))
    call check_vector(moved, [10d0, 30d0, 20d0], 'values follow their keys')
    call ok(weft_scatter_add(keys, at, values))
    call check_vector(keys, [22.5d0, -1d0, 42.5d0], 'values with one index add up')
    call weft_vec_release(keys)
    call weft_vec_release(values)
    call weft_vec_release(moved)
    call weft_vec_release(at)
  end subroutine
end module
