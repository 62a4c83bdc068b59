/* Threads that each write, flush and close HDF5 files of their own. Needs a thread-safe HDF5. */
#include <hdf5.h>
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 3, FILES = 4, ROWS = 8, COLUMNS = 512 };

static void write_file(const char *name, int compressed)
{
    double row[COLUMNS] = {0};
    hsize_t one[] = {1, COLUMNS};
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 2, one);
    if (compressed)
        H5Pset_deflate(layout, 1);
    hid_t memory = H5Screate_simple(2, one, (hsize_t[]){H5S_UNLIMITED, COLUMNS});
    hid_t dataset = H5Dcreate2(file, "new", H5T_NATIVE_DOUBLE, memory, H5P_DEFAULT, layout, H5P_DEFAULT);
    for (hsize_t i = 0; i < ROWS; i++) {
        H5Dset_extent(dataset, (hsize_t[]){i + 1, COLUMNS});
        hid_t space = H5Dget_space(dataset);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){i, 0}, NULL, one, NULL);
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, row);
        H5Sclose(space);
    }
    H5Lmove(file, "new", file, "rows", H5P_DEFAULT, H5P_DEFAULT);
    H5Dflush(dataset);
    H5Dclose(dataset);
    H5Fflush(file, H5F_SCOPE_LOCAL);
    H5Fclose(file);
}

static void *write_files(void *thread)
{
    char name[32];
    for (int i = 0; i < FILES; i++) {
        sprintf(name, "%ld-%d.h5", (long)thread, i);
        write_file(name, i % 2);
    }
    return NULL;
}

int main(void)
{
    pthread_t all[THREADS];
    H5open();
    for (long i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, write_files, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
    return 0;
}
