/* Journals what happens to an HDF5 file, a NetCDF file or a zip store. */
#pragma once
#include "open_files.h"

/* How a writer let go of a file. */
enum close_kind {
    CLOSE_EXPLICIT,
    CLOSE_IMPLICIT, /* to dup2, close_range or an orderly exit */
};

/* The process's target for this inode, new if need be, with one more reference. May be NULL. */
struct file *target_find_or_add(int fd, const struct stat *status, struct signature signature);

/* Journals Opened unless this process has. Returns the handle, or 0 if there can be none. */
int target_handle(struct file *file);
int target_handle_at(struct file *file, const char *path);
/* The handle if this process has journalled Opened, else 0. */
int target_handle_if_any(struct file *file);

void target_wrote(struct file *file, int64_t offset, const void *bytes, size_t length);
/* Bytes in this range changed to something unknown. */
void target_changed(struct file *file, int64_t offset, int64_t length);
/* From now on any of its bytes may change unseen. */
void target_mark_opaque(struct file *file);
void target_resized(struct file *file, int64_t length);
void target_report_closed(struct file *file, enum close_kind close_kind);
/* Journals the version that a close has left, by which a later edit is told from damage. */
void target_report_final_version(struct file *file, const char *path);

/* Gives up a reference to a file of any kind, which may be NULL. The last reference ends the file. */
void release_file(struct file *file, enum close_kind close_kind);
