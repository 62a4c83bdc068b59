! Rank 0 closes a parallel file while rank 1 waits for a message that never comes.
program hang
  use hdf5
  use mpi
  implicit none
  integer(hid_t) :: file, access
  integer :: error, rank, message

  call mpi_init(error)
  call mpi_comm_rank(MPI_COMM_WORLD, rank, error)
  call h5open_f(error)
  call h5pcreate_f(H5P_FILE_ACCESS_F, access, error)
  call h5pset_fapl_mpio_f(access, MPI_COMM_WORLD, MPI_INFO_NULL, error)
  call h5fcreate_f("cutouts.h5", H5F_ACC_TRUNC_F, file, error, access_prp=access)
  if (rank == 1) call mpi_recv(message, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call h5fclose_f(file, error)
end program
