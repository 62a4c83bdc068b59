/* Journals what tells a rerun from a loss: which values a job does away with, and what it does next. */
#pragma once
#include "stores.h"

/* The job has opened this HDF5 file, or this metadata of a store, to read it. */
void losses_source_opened(int fd);
/* HDF5 has opened a file with this status for writing, and has not changed it yet. */
void losses_file_reopened(int fd, const struct stat *status);
/* The target file that was at `path`, with this status, is deleted, emptied or replaced. */
void losses_file_discarded(const char *path, const struct stat *status);
/* The chunk or metadata that was at `path`, with this status, is deleted. */
void losses_key_removed(const char *path, struct place place, const struct stat *status);
/* The job tried to delete a name that does not exist, which is how Zarr writes a chunk of the fill value. */
void losses_removal_missed(int folder, const char *name);
/* What the Python hook knows of a file, or with a `root` other than 0 of an array in the store that begins its path. */
void losses_declare(enum data_action action, const char *path, size_t root, int64_t age);
