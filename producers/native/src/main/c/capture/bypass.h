/*
 * Tells the backstop of writes that went past the hooks, where the writer may be too quick for it to
 * find in /proc. All leave errno alone.
 */
#pragma once

/* At the start of a process and, with NULL, in a forked child. */
void bypass_begin(char *const *arguments);
/* A hook has seen a file other than standard output and error opened or used for writing. */
void bypass_saw_output(void);
/* A descriptor that made its file empty is about to be closed, and no hook has seen it written. */
void bypass_check_unwritten(int fd);
/* At exit. */
void bypass_end(void);
