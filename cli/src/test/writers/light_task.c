/* Writes a dataset to the HDF5 file that it is given, never flushes, and waits to be killed. */
#include <hdf5.h>
#include <unistd.h>

#define VALUES 10000

int main(int argc, char **argv) {
  static double values[VALUES];
  const hsize_t shape[] = {VALUES};
  if (argc != 2) {
    return 2;
  }
  hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  hid_t data = H5Dcreate2(file, "values", H5T_NATIVE_DOUBLE, H5Screate_simple(1, shape, NULL),
                          H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  if (H5Dwrite(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) {
    return 1;
  }
  for (;;) {
    pause();
  }
}
