/*
 * Tells the backstop of writes that went past the hooks, where the writer may be too quick for it to
 * find in /proc. All leave errno alone.
 */
#pragma once
#include "core/module.h"

extern const struct module unhooked_writes_module;

/* A hook has seen a file opened or used for writing. With `by_stream`, libc writes to it out of sight. */
void unhooked_writes_saw_output(bool by_stream);
/* A descriptor that made its file empty is about to be closed, and no hook has seen it written. */
void unhooked_writes_check_on_close(int fd);
/* A child has been reaped. If it was killed, it had no time to tell anything itself. */
void unhooked_writes_child_ended(int child, int wait_status, int64_t dirtied);
