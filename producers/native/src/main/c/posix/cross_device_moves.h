/*
 * Recognises a move to another file system. `mv` and Python's shutil.move try a rename, and when that fails with
 * EXDEV they copy and delete. That deletion must be reported as a rename, and not as a removal.
 */
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

/* Remembers a rename that failed with EXDEV. `displaced` is the status of what was at `to`, or NULL. */
void cross_device_move_begin(const char *from, const char *to, const struct stat *displaced);

/* Whether any move is pending. If none is, a removal need not resolve its path. */
bool cross_device_move_is_pending(void);

/*
 * Whether a path that has just been removed is, or lies in, the source of a move that has been copied. The first
 * time for each move, `*from` and `*to` get its paths, borrowed; later they stay NULL.
 */
bool cross_device_move_explains(const char *removed, const struct stat *status, char **from, char **to);
