/*
 * Notes when a program runs out of sight: one with a cleaned environment on the roll, and a static one
 * for the backstop to judge. Safe in a child of vfork.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define HARMLESS_VARIABLE "CHUNKWATCH_HARMLESS"
#define HARMLESS_ADVICE ", or add its name to " HARMLESS_VARIABLE " if it writes no data."

/* Copies the names that the user calls harmless. */
void exec_check_configure(char *const *environment);
bool is_harmless_program(const char *name);

/* Before an exec. With `search`, a name without a slash is looked for on the PATH, as by execvp. */
void exec_check(const char *program, bool search, char *const *arguments, char *const *environment);
/* After posix_spawn, which was called at the time of day `began`. */
void exec_check_spawned(int child, int64_t began, const char *program, bool search, char *const *arguments,
                          char *const *environment);
/* For a command line that a shell is to run in this process's environment. */
void exec_check_shell(const char *command);
