/* Finds the Zarr store that a path belongs to. Paths are absolute, with links resolved. */
#pragma once
#include <sys/stat.h>

#include "common/journal.h"
#include "formats/zarr_keys.h"

/* Where a file is in a store, as the lengths of prefixes of its path. Both are 0 outside any store. */
struct store_location {
    size_t root;
    size_t array; /* the nearest folder with metadata */
};

/* A metadata file's own folder counts as part of a store, even before the file exists. */
struct store_location store_locate(const char *path);
/* The same, but folders whose metadata this process has deleted still count until they are removed. */
struct store_location store_locate_for_removal(const char *path);
bool store_root_exists(const char *path, struct store_location location);
/* Whether the folder named by the first `length` bytes of the path has group or array metadata. Not cached. */
bool store_has_metadata(const char *path, size_t length);

/* Returns the store's handle, after journalling `Opened` if this process has not yet for this access. 0 on failure. */
int store_handle(const char *path, struct store_location location, enum access access);
/* Forgets the handle of the store at the first `length` bytes of this path. */
void store_forget(const char *path, size_t length);
void store_moved(const char *from, const char *to);

/* Invalidates the cache of which folders have metadata. */
void store_folders_changed(void);
/* The job has read metadata, so a folder that is cached as having none may have some. */
void store_metadata_read(void);
void store_metadata_written(const char *path);
void store_metadata_removed(const char *path);
/* Whether store_folder_removed has anything to do. */
bool store_is_being_deleted(void);
void store_folder_removed(const char *path);

/* Whether the store's root is in a folder that the site excludes. If so, `run` is told of a write. */
bool store_is_excluded(const char *path, struct store_location location, enum access access);
