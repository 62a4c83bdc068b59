/*
 * Follows the system calls that change an HDF5 file, and saves in its rollback log what they would destroy. This needs
 * no call of HDF5, so it also serves a library whose calls are not visible. All functions preserve errno.
 */
#pragma once
#include "core/module.h"
#include "core/open_files.h"

extern const struct module overwrites_module;

/* Whether the guard is on. Only the last three functions may be called if it is not. */
bool overwrites_are_followed(void);
/* Whether the file has lost its log, or could not have one. The guard must then leave it alone. */
bool overwrites_are_unlogged(const struct file *file);
/* Starts the log unless there is one. If that fails it reports why, and returns false. */
bool overwrites_start_log(struct file *file);
/* The file needs no log, or can have no sound one. */
void overwrites_stop_log(struct file *file);
/* The file will get no more commits, so that its log must not be applied unasked. */
void overwrites_lose_sight(struct file *file);
/* As log_commit. Returns whether the file was committed. */
bool overwrites_commit(struct file *file, uint64_t write_count);

/*
 * A write of the job has failed with errno. `file` may be NULL. Returns true if a log has been deleted to make room,
 * so that the write should be tried again.
 */
bool overwrites_write_failed(struct file *file);
/* The same for an open, which may need a log's descriptor. */
bool overwrites_open_failed(void);
/* Call before HDF5 opens a file. Restores it if a guarded writer died and nobody has done so. */
void overwrites_restore_before_open(const char *name);
