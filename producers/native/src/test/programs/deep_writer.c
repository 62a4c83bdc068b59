/* A plugin that writes through HDF5, and has functions whose names others have too. */
#include <dlfcn.h>
#include <hdf5.h>
#include <signal.h>

/* Only a deep-bound library gets its own in place of libc's. Capture hooks the second. */
int getpagesize(void)
{
    return 11;
}

int fdatasync(int fd)
{
    return 20 + fd;
}

int own_functions(void)
{
    return 100 * getpagesize() + fdatasync(-1);
}

/* Found by this library's RUNPATH alone. */
int finds_neighbour(void)
{
    return dlopen("libneighbour.so", RTLD_NOW | RTLD_DEEPBIND) != NULL;
}

static herr_t __attribute__((noinline)) close_by_tail_call(hid_t file)
{
    return H5Fclose(file);
}

int save(const char *path, int is_killed)
{
    static double values[4096] = {1, 2, 3};
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 1, (hsize_t[]){1024});
    hid_t space = H5Screate_simple(1, (hsize_t[]){4096}, NULL);
    hid_t dataset = H5Dcreate2(file, "x", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    if (H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return -1;
    if (is_killed)
        raise(SIGKILL);
    H5Dclose(dataset);
    return close_by_tail_call(file);
}
