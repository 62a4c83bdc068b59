/*
 * Ranks write records with PnetCDF and leave the end of each row unwritten, so the file is validly short.
 * Usage: pnetcdf_ranks FILE 1|2|5 close|kill|kill-early
 */
#include <mpi.h>
#include <pnetcdf.h>
#include <signal.h>
#include <string.h>

enum { PER_RANK = 500, UNWRITTEN = 100, RECORDS = 3 };

int main(int count, char **arguments)
{
    int rank, ranks, file, dimensions[2], variable;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int format = *arguments[2] == '5' ? NC_64BIT_DATA : *arguments[2] == '2' ? NC_64BIT_OFFSET : 0;
    if (ncmpi_create(MPI_COMM_WORLD, arguments[1], NC_CLOBBER | format, MPI_INFO_NULL, &file) != NC_NOERR)
        return 1;
    if (strcmp(arguments[3], "kill-early") == 0)
        raise(SIGKILL);
    ncmpi_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]);
    ncmpi_def_dim(file, "x", ranks * PER_RANK + UNWRITTEN, &dimensions[1]);
    ncmpi_def_var(file, "height", NC_FLOAT, 2, dimensions, &variable);
    ncmpi_enddef(file);
    float row[PER_RANK];
    for (MPI_Offset record = 0; record < RECORDS; record++) {
        for (int i = 0; i < PER_RANK; i++)
            row[i] = (float)(1 + record + rank + i);
        ncmpi_put_vara_float_all(file, variable, (MPI_Offset[]){record, rank * PER_RANK}, (MPI_Offset[]){1, PER_RANK}, row);
    }
    if (strcmp(arguments[3], "kill") == 0)
        raise(SIGKILL);
    return ncmpi_close(file) != NC_NOERR || MPI_Finalize();
}
