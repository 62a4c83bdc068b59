/*
 * Tells the backstop about writes that passed no hook, since a short-lived writer may end before the backstop finds
 * it in /proc. All preserve errno.
 */
#pragma once
#include "core/module.h"

extern const struct module unhooked_writes_module;

/* A hook has seen a file opened or used for writing. With `by_stream`, libc writes to it without passing a hook. */
void unhooked_writes_saw_output(bool by_stream);
/* A descriptor that made its file empty is about to be closed, and no hook has seen it written. */
void unhooked_writes_check_on_close(int fd);
/* A child has been reaped. If it was killed, reports on its behalf. */
void unhooked_writes_child_ended(int child, int wait_status, int64_t dirtied);
