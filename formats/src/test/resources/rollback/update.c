/* Overwrites the dataset "values" with zeros, and dies with the file open. */
#include <hdf5.h>
#include <signal.h>

static int zeros[65536];

int main(int count, char **arguments)
{
    hid_t file = H5Fopen(arguments[count - 1], H5F_ACC_RDWR, H5P_DEFAULT);
    if (H5Dwrite(H5Dopen2(file, "values", H5P_DEFAULT), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, zeros) < 0)
        return 1;
    return raise(SIGKILL);
}
