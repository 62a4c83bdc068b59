/*
 * Keeps the rollback logs of this process's HDF5 files; rollback/log_format.h has the format. A log that cannot be
 * kept complete is deleted. The functions may change errno.
 */
#pragma once
#include "core/open_files.h"

enum log_origin {
    OF_NEW_FILE,
    OF_UPDATE,
    OF_HIDDEN_UPDATE, /* the library's flushes cannot be seen, so the log is applied only on request */
};

/* Call once, before any other function. Returns false if there is no memory. */
bool logs_start(void);
void logs_forked(void);

bool log_is_kept(const struct file *file);
/* False for the log that a forked child has inherited. A write of the child deletes that. */
bool log_is_own(const struct file *file);
/* Creates the log, with no commit yet. Returns why it could not, or OBSTACLE_UNKNOWN. */
enum obstacle log_begin(struct file *file, enum log_origin origin);
/* Marks the log as one that is never applied in place. */
void log_keep_only_on_request(struct file *file);
/* Deletes the log, if there is one, and with it what an earlier restore displaced. */
void log_delete(struct file *file);
/* Leaves the log on disk for whoever restores the file. */
void log_leave(struct file *file);
/* Moves a file's log and displaced bytes, whoever wrote them, after the file has been renamed. */
void log_follow_rename(const char *from, const char *to);
/* The log's size in bytes. */
int64_t log_bytes(const struct file *file);

/* The following return false if they have had to delete the log. */

/* Call before a write. `bytes` is NULL if they are not known. */
bool log_save(struct file *file, int64_t offset, const void *bytes, size_t length);
/* Call before the file is cut to this length. */
bool log_save_cut(struct file *file, int64_t length);

/* How many writes all logged files have had so far. Take it before a flush. */
uint64_t log_write_count(void);
/*
 * Makes the file's present content the commit, and empties the log. It does nothing if another thread has written
 * to it since the flush began. `*committed` says which.
 */
bool log_commit(struct file *file, uint64_t count_before_flush, bool *committed);
