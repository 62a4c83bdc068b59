/*
 * Writes records and commits to a file's rollback log, which must exist. The functions that can fail return false if
 * they have had to delete the log. All may change errno.
 */
#pragma once
#include "core/open_files.h"

/* Call once, before any other function. Returns false if there is no memory. */
bool log_writer_start(void);

/* Call before a write. `bytes` is NULL if they are not known. */
bool log_save(struct file *file, int64_t offset, const void *bytes, size_t length);
/* Call before the file is cut to this length. */
bool log_save_cut(struct file *file, int64_t length);

/* How many writes all logged files have had so far. Take it before a flush. */
uint64_t log_write_count(void);
/*
 * Makes the file's present content the commit, and empties the log. It does nothing if another thread has written to
 * the file since the flush began. `*committed` says which.
 */
bool log_commit(struct file *file, uint64_t count_before_flush, bool *committed);
