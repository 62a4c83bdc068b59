/* Journals what happens to an HDF5 file, a NetCDF file or a zip store. */
#pragma once
#include "open_files.h"

/* How a writer stopped using a file. */
enum close_kind {
    CLOSE_EXPLICIT,
    CLOSE_IMPLICIT, /* by dup2, close_range or a normal exit */
};

/* Finds or adds the target for this inode, and takes a reference. NULL if the table is full. */
struct file *target_find_or_add(int fd, const struct stat *status, struct signature signature);

/* Returns the target's handle, after journalling `Opened` if this process has not yet. 0 if there can be none. */
int target_handle(struct file *file);
int target_handle_at(struct file *file, const char *path);
/* The handle if this process has journalled `Opened`, or else 0. */
int target_handle_if_any(struct file *file);

/* Stops or resumes the capture of a file that is open and has moved into or out of an excluded folder. */
void target_moved(const struct stat *status, const char *to);

void target_wrote(struct file *file, int64_t offset, const void *bytes, size_t length);
/*
 * The short way for a write that needs nothing but its entry: one to the body of a journalled file that neither the
 * HDF5 library nor the guard works on. Returns false, having done nothing, for any other. Preserves errno.
 */
bool target_wrote_data(struct file *file, int64_t offset, const void *bytes, size_t length);
/* The bytes in this range have changed, and their new values are not known. */
void target_changed(struct file *file, int64_t offset, int64_t length);
/* From here on, any of the target's bytes may change without passing a hook. */
void target_mark_opaque(struct file *file);
void target_resized(struct file *file, int64_t length);
void target_report_closed(struct file *file, enum close_kind close_kind);
/* Journals the file's version after a close. The monitor uses it to tell a later edit from damage. */
void target_report_final_version(struct file *file, const char *path);

/* Gives up a reference to a file of any kind, which may be NULL. The last reference ends the file. */
void release_file(struct file *file, enum close_kind close_kind);
