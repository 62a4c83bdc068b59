/* For calls.py. Usage: atomic_writes FILE COUNT. The ranks share COUNT writes of 512 bytes in MPI-IO's atomic mode. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    static const char block[512] = "CDF\1";
    int rank, ranks;
    MPI_File file;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, arguments[1], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_atomicity(file, 1);
    for (long index = rank; index < atol(arguments[2]); index += ranks)
        MPI_File_write_at(file, index * sizeof block, block, sizeof block, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    return MPI_Finalize();
}
