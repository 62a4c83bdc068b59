/*
 * Files that a process of the job may have written, and that nobody has announced. Each is looked at
 * less and less often, so that a log costs a stat a minute.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Only a change from the time of day `since` on counts. The pid is 0 if it is not known. */
void suspect_file_add(const char *path, const char *program, int pid, int64_t since);
/* Looks at those that are due, and reports a changed target that stays unannounced. `last` waits for nothing. */
void suspect_files_check(bool last);
