/*
 * Where a job leaves SIGTERM at its default, delays its death until its files are committed, for a few seconds at
 * most. The job never sees the handler that does this. All functions preserve errno.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>

/* Installs the handler, unless the job has its own. It is cheap once that is decided. */
void termination_arm(void);
void termination_forked(void);

/* The job has read or set the action for SIGTERM. Returns whether the old handler was the guard's. */
bool termination_action_used(sighandler_t old_handler, bool was_set);

/* If a SIGTERM is waiting and every file is committed, dies of it. */
void termination_die_if_finished(void);
/* If a SIGTERM is waiting, dies of it. For a process that is about to exit or exec. */
void termination_die_if_pending(void);
