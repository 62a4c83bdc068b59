/*
 * Journals `DataNoted` entries: which data a job discards, and whether it had read that data first. The
 * monitor uses them to tell a rerun from a loss.
 */
#pragma once
#include <sys/stat.h>

#include "common/journal.h"

/* The job has opened this HDF5 file, or this metadata of a store, to read it. */
void data_source_opened(int fd);
/* HDF5 has opened this file for writing and not changed it yet. Reports it if its last writer did not close it. */
void data_file_reopened(int fd, const struct stat *status);
/* The target file that was at `path`, with this status, has been deleted, emptied or replaced. */
void data_file_discarded(const char *path, const struct stat *status);
/* The job closes a NetCDF file that it created, having written only so many of this variable's values. */
void data_variable_unfinished(const char *path, const char *variable, int64_t written);
/* Whether this process has recently opened this version of a file to read it. */
bool data_was_read(const struct stat *status);

/* `age` is the nanoseconds since the job opened the file or array, or 0. */
void data_action_on_file(enum data_action action, const char *path, int64_t age);
/* The first `root` bytes of the path name the store, and the first `array` bytes name the array. */
void data_action_on_array(enum data_action action, const char *path, size_t root, size_t array, int64_t age);
