/* Finds the Zarr store that a path belongs to. Paths are absolute, with links resolved. */
#pragma once
#include <sys/stat.h>

#include "common/journal.h"
#include "formats/zarr_keys.h"

/* Where a file is in a store, as lengths of its path's prefixes. Both are 0 outside any store. */
struct store_location {
    size_t root;
    size_t array; /* the nearest folder with metadata */
};

/* A metadata file makes its own folder part of a store, even before it exists. */
struct store_location store_locate(const char *path);
/* The same, but a store that this process is taking apart keeps its shape until it is gone. */
struct store_location store_locate_for_removal(const char *path);
bool store_root_exists(const char *path, struct store_location location);
/* Whether the folder that `length` bytes of the path name has a group's or an array's metadata now. */
bool store_has_metadata(const char *path, size_t length);

/* Journals Opened unless this process has done so for as much access. Returns 0 on failure. */
int store_handle(const char *path, struct store_location location, enum access access);
/* The store at the first `length` bytes of this path is a target no more. */
void store_forget(const char *path, size_t length);
void store_moved(const char *from, const char *to);

/* Any folder may have gained or lost metadata. */
void store_folders_changed(void);
/* The job has read metadata, so there may be stores where there were none. */
void store_metadata_read(void);
void store_metadata_written(const char *path);
void store_metadata_removed(const char *path);
void store_folder_removed(const char *path);
