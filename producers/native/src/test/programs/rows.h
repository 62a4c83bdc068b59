/* Appends to the dataset "rows" of rows.h5, one value at a time. */
#include "cases.h"

#include <hdf5.h>

static hid_t file, dataset;
static hsize_t length;

static inline void begin_with(hid_t access)
{
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 1, (hsize_t[]){1024});
    H5Pset_deflate(layout, 1);
    file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(1, &length, (hsize_t[]){H5S_UNLIMITED});
    CHECK((dataset = H5Dcreate2(file, "rows", H5T_NATIVE_INT, space, H5P_DEFAULT, layout, H5P_DEFAULT)) >= 0);
}

static inline void grow(void)
{
    length++;
    CHECK(H5Dset_extent(dataset, &length) >= 0);
}

static inline void write_last(void)
{
    hsize_t start = length - 1, one = 1;
    hid_t space = H5Dget_space(dataset), memory = H5Screate_simple(1, &one, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &one, NULL);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, &(int){7}) >= 0);
    H5Sclose(space);
    H5Sclose(memory);
}

static inline void append(int count)
{
    while (count-- > 0) {
        grow();
        write_last();
    }
}
