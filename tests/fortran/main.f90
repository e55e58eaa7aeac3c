! test_fortran DEVICE
program main
  use checks
  use blocks, only: test_blocks
  use complex_numbers, only: test_complex_numbers
  use kernels, only: test_kernels
  use multigrid, only: test_multigrid
  use operators, only: test_operators
  use solves, only: test_solves
  use sorting, only: test_sorting
  use strings, only: test_strings
  use vectors, only: test_vectors
  implicit none
  character(64) :: device

  call get_command_argument(1, device)
  context = weft_open(device)
  if (weft_error_status() == WEFT_NO_DEVICE .and. device /= 'host') then
    print '(2a)', 'skipped: ', weft_error()
    stop 77, quiet=.true.
  end if
  call check(c_associated(context%address), 'the device opens')

  call test_strings(device)
  call test_vectors()
  call test_sorting()
  call test_complex_numbers()
  call test_kernels()
  call test_solves()
  call test_blocks()
  call test_operators()
  call test_multigrid()
  call weft_close(context)
end program
