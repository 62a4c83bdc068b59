/* Appends 64 KiB rows to rows.h5, flushing after the 40th of 64. Usage: rows (swmr|plain) (close|kill) */
#include <hdf5.h>
#include <signal.h>
#include <string.h>

int main(int count, char **words)
{
    static double row[8192];
    int swmr = count > 2 && strcmp(words[1], "swmr") == 0;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), layout = H5Pcreate(H5P_DATASET_CREATE);
    if (swmr)
        H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    hid_t file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hsize_t one[] = {1, 8192};
    H5Pset_chunk(layout, 2, one);
    hid_t space = H5Screate_simple(2, (hsize_t[]){0, 8192}, (hsize_t[]){H5S_UNLIMITED, 8192});
    hid_t dataset = H5Dcreate2(file, "rows", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    if (swmr)
        H5Fstart_swmr_write(file);
    for (hsize_t i = 0; i < 64; i++) {
        row[0] = (double)i;
        H5Dset_extent(dataset, (hsize_t[]){i + 1, 8192});
        space = H5Dget_space(dataset);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){i, 0}, NULL, one, NULL);
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5Screate_simple(2, one, NULL), space, H5P_DEFAULT, row);
        if (i == 39)
            swmr ? H5Dflush(dataset) : H5Fflush(file, H5F_SCOPE_LOCAL);
    }
    if (strcmp(words[2], "kill") == 0)
        raise(SIGKILL);
    /* The library's exit handler closes the file. */
    return 0;
}
