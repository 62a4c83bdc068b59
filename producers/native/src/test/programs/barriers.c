/* Waits in barriers of its own while it has files open, one of them through its own MPI-IO. */
#include <hdf5.h>
#include <mpi.h>

int main(int count, char **words)
{
    MPI_Comm copy;
    MPI_File raw;
    MPI_Init(&count, &words);
    MPI_File_open(MPI_COMM_WORLD, "raw.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &raw);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, copy, MPI_INFO_NULL);
    hid_t file = H5Fcreate("shared.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    for (int i = 0; i < 100; i++) {
        MPI_Barrier(copy);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    H5Fclose(file);
    MPI_File_close(&raw);
    return MPI_Finalize();
}
