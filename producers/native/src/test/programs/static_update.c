/* Opens rows.h5 for update, overwrites its rows and flushes. With an argument it is then killed. */
#include <hdf5.h>
#include <signal.h>

int main(int count, char **words)
{
    static double zeros[64 * 8192];
    hid_t file = H5Fopen("rows.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    H5Dwrite(H5Dopen2(file, "rows", H5P_DEFAULT), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, zeros);
    H5Fflush(file, H5F_SCOPE_LOCAL);
    return count > 1 ? raise(SIGKILL) : 0;
}
