/*
 * A record count that lags is the only sign that a NetCDF-3 file was not closed, and the guard's syncs remove it. So
 * after each of those the file gets one zero byte at its end, which the next record overwrites and a close cuts off.
 * Readers ignore the byte, and `verify` calls the file incomplete. The functions may change errno.
 */
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

struct netcdf3_mark {
    int fd; /* or -1 */
    dev_t device;
    ino_t inode;
    off_t marked_size; /* or 0 */
};

struct netcdf3_mark netcdf3_mark_open(const char *path);
/* Call these two when the library has no unwritten data. */
void netcdf3_mark_set(struct netcdf3_mark *mark);
/* There must be no record that is newer than the mark. */
void netcdf3_mark_remove(struct netcdf3_mark *mark);
void netcdf3_mark_close(struct netcdf3_mark *mark);
/* Returns false if the descriptor is no longer the file's. */
bool netcdf3_mark_stat(const struct netcdf3_mark *mark, struct stat *status);
