/*
 * Files that a process of the job may have written, and that no watched process has opened. Each is checked at
 * growing intervals, so that a log file costs one stat a minute.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Only changes from the wall-clock time `since` on count. The pid is 0 if it is not known. */
void suspect_file_add(const char *path, const char *program, int pid, int64_t since);
/* Checks the files that are due, and reports a changed target that stays unwatched. With `last`, checks them all. */
void suspect_files_check(bool last);
