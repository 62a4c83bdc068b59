/*
 * Three ranks fill the datasets of a file by columns, and abort before HDF5 has written any metadata.
 * Usage: parallel_abort FILE [collective-metadata]
 */
#include <hdf5.h>
#include <mpi.h>

enum { ROWS = 50, COLUMNS = 30, RANKS = 3 };

static int rank;

static void fill(hid_t dataset, H5FD_mpio_xfer_t mode, int absent_rank)
{
    static int part[ROWS][COLUMNS];
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            part[row][column] = 1 + row * RANKS * COLUMNS + rank * COLUMNS + column;
    hsize_t start[] = {0, (hsize_t)rank * COLUMNS}, count[] = {ROWS, COLUMNS};
    hid_t space = H5Dget_space(dataset), memory = H5Screate_simple(2, count, NULL);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    H5Pset_dxpl_mpio(transfer, mode);
    if (rank != absent_rank)
        H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, transfer, part);
    H5Dclose(dataset);
}

static hid_t create(hid_t group, const char *name, hid_t properties)
{
    hsize_t shape[] = {ROWS, RANKS * COLUMNS};
    return H5Dcreate2(group, name, H5T_NATIVE_INT, H5Screate_simple(2, shape, NULL), H5P_DEFAULT, properties,
                      H5P_DEFAULT);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), chunked = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_all_coll_metadata_ops(access, argc > 2);
    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t group = H5Gcreate2(file, "mesh", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    fill(create(group, "flat", H5P_DEFAULT), H5FD_MPIO_COLLECTIVE, -1);
    fill(create(group, "gap", H5P_DEFAULT), H5FD_MPIO_INDEPENDENT, RANKS - 1);

    H5Pset_chunk(chunked, 2, (hsize_t[]){20, 40});
    H5Dclose(create(group, "tiles", chunked));
    fill(H5Dopen2(file, "/mesh/tiles", H5P_DEFAULT), H5FD_MPIO_COLLECTIVE, -1);
    H5Dclose(create(file, "unwritten", chunked));

    H5Pset_shuffle(chunked);
    H5Pset_deflate(chunked, 1);
    fill(create(file, "packed", chunked), H5FD_MPIO_COLLECTIVE, -1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Barrier(MPI_COMM_WORLD);
}
