/* Writes the recording and its marker files to the shared folder. Any of these may hang if that file system does. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void recording_configure(const char *path, const char *spool);
/* Opens the recording if it is not open or has been deleted. Returns whether it did. */
bool recording_ensure_open(void);
/* The wall-clock time. If this host's clock is far from the file system's, uses the latter, so that hosts agree. */
int64_t recording_wall_nanos(void);
/* Appends all the bytes or none. Returns 0 once they are on the disk, or else an errno. */
int recording_append(const void *bytes, size_t length, bool more_to_come);

/* Creates an empty file whose name says that this error holds up a run's events. `status` is NULL while it runs. */
void recording_add_marker(const char *run, const char *cluster, const char *job, int error, const int *status);
/* Retries markers that could not be created, and touches those of running jobs. Returns whether any is missing. */
bool recording_retry_markers(void);
/* Removes the markers of the runs that are still running, as they have lost nothing. */
void recording_remove_running_markers(void);
