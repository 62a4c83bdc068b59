/* Notes on the roll when a program is about to run out of sight. Safe in a child of vfork. */
#pragma once
#include <stdbool.h>

/* Copies the names that the user calls harmless. */
void escape_configure(char *const *environment);

/* With `search`, a name without a slash is looked for on the PATH, as by execvp. */
void escape_check(const char *program, bool search, char *const *arguments, char *const *environment);
/* For a command line that a shell is to run in this process's environment. */
void escape_check_shell(const char *command);
