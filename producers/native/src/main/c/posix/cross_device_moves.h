/*
 * Recognises a move to another file system. There `mv` and Python's shutil.move try a rename, and when that fails
 * with EXDEV they copy and delete. The deletion must not count as the end of what was moved.
 */
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

/* Notes a rename that failed with EXDEV. `displaced` is what was at `to`, or NULL. */
void cross_device_move_begin(const char *from, const char *to, const struct stat *displaced);

/* Whether any is noted, so that a removal is worth resolving its path. */
bool cross_device_move_is_pending(void);

/*
 * Whether a path that has just been removed is, or lies in, what was copied elsewhere. The first time, `*from` and
 * `*to` get the borrowed paths of the move; later they stay NULL.
 */
bool cross_device_move_explains(const char *removed, const struct stat *status, char **from, char **to);
