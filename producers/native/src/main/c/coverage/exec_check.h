/*
 * Checks each program that a job starts for whether capture can see it. One whose environment lacks the library is
 * reported in the coverage log. A static one is reported to the backstop, which checks what it writes. Safe in a
 * child of vfork.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Call before an exec. With `search`, a name without a slash is looked up on the PATH, as by execvp. */
void exec_check(const char *program, bool search, char *const *arguments, char *const *environment);
/* Call after posix_spawn. `began` is the wall-clock time from before that call. */
void exec_check_spawned(int child, int64_t began, const char *program, bool search, char *const *arguments,
                        char *const *environment);
/* Call before a shell runs this command line in this process's environment. */
void exec_check_shell(const char *command);
