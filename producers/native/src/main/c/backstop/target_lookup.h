/* Tells from the file system alone which target a file belongs to. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Whether a folder has the metadata of a Zarr group or array. */
bool is_zarr_node(const char *folder);
/*
 * The file itself if it has a target's signature, its store if it is a Zarr key, or else NULL. The caller frees it.
 * A target in an excluded folder is reported as such, and gives NULL.
 */
char *target_of(const char *path, const struct stat *status);

static inline int64_t nanos_of(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* A file's times come from a clock that lags by up to this much. */
#define FILE_CLOCK_LAG_NANOS INT64_C(10000000)
