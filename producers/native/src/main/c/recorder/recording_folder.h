/* Writes to the shared folder. Any of these may hang for as long as its file system does. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void recording_configure(const char *path, const char *spool);
/* Makes the record if there is none or it has been deleted. Returns whether it did. */
bool recording_ensure_open(void);
/* The time of day: the file system's own if this host's is far from it, so that hosts agree. */
int64_t recording_wall_nanos(void);
/* All or nothing. Returns 0 once it is on the disk, or else an errno. */
int recording_append(const void *bytes, size_t length, bool more_to_come);

/* Marks a run whose events are held up by that error. `status` is NULL while it is running. */
void recording_add_marker(const char *run, const char *cluster, const char *job, int error, const int *status);
/* Leaves the marks that found no room before, and renews the times of running ones. Returns whether any is still owed. */
bool recording_retry_markers(void);
/* Takes back the marks of the runs that are still running, as they have lost nothing after all. */
void recording_remove_running_markers(void);
