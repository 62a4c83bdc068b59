! Writes 400,000 bytes of integers to field.h5.
program field
  use hdf5
  implicit none
  integer(hid_t) :: file, space, dataset
  integer(hsize_t) :: extent(1) = [100000]
  integer :: error, i
  integer, allocatable :: values(:)

  values = [(i, i = 1, 100000)]
  call h5open_f(error)
  call h5fcreate_f("field.h5", H5F_ACC_TRUNC_F, file, error)
  call h5screate_simple_f(1, extent, space, error)
  call h5dcreate_f(file, "field", H5T_NATIVE_INTEGER, space, dataset, error)
  call h5dwrite_f(dataset, H5T_NATIVE_INTEGER, values, extent, error)
  call h5dclose_f(dataset, error)
  call h5fclose_f(file, error)
end program
