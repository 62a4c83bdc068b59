/* Runs a command as if `run` were not between it and whoever sends signals. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "witness.h"

struct child {
    pid_t pid;
    bool could_start;
    int wait_status;
    struct witness witness;
};

/*
 * From now on signals wait to be asked for. Children get the mask and dispositions from before.
 * With `stands_in`, whoever started this process takes it for the child: that gets further signals,
 * and dies with it.
 */
void hold_signals(bool stands_in);
/* Waits, and returns a signal that is not ignored if one cuts that short, or else 0. */
int interruption_within(int64_t nanos);

/* Runs `prepare` in the new process first. If the command cannot start, that process says why. */
struct child child_start(char *const *command, void (*prepare)(void), const char *libexec);
/* Meanwhile forwards the signals that did not reach the child too. May return false before the time is up. */
bool child_ends_within(struct child *child, int64_t nanos);
/* The status that a shell would give. */
int child_exit_status(const struct child *child);
/* Ends this process as the child ended, by the same signal if it was one. */
_Noreturn void end_like(const struct child *child);
/* Has this command, and no other, run a program that is not the one that its first word names. */
void child_names_program(char *const *command, const char *program);
/* Replaces this process by the command. */
_Noreturn void become(char *const *command);
