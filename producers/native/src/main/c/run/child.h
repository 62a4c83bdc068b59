/* Runs a command as if `run` were not between it and whoever sends signals. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "signal_listener.h"

struct child {
    pid_t pid;
    bool could_start;
    int wait_status;
    struct signal_listener listener;
    int interrupts; /* how many SIGINTs this process had taken when the child ended */
    struct rusage usage;
};

/* From now on signals wait to be asked for. Children get the mask and dispositions from before. */
void block_signals(void);
/* Waits, and returns a signal that is not ignored if one cuts that short, or else 0. */
int wait_for_interruption(int64_t nanos);

/* The new process runs `prepare` first, says why if the command cannot start, and dies with this one. */
struct child child_start(char *const *command, void (*prepare)(void), const char *libexec);
/* Meanwhile forwards the signals that did not reach the child too. May return false before the time is up. */
bool child_ends_within(struct child *child, int64_t nanos);
/* The status that a shell would give. */
int child_exit_status(const struct child *child);
/* Ends this process by SIGINT if one has come since the child's end: a shell stops its loop only then. */
void exit_if_interrupted_after(const struct child *child);
/* Ends this process as the child ended, by the same signal if it was one. */
_Noreturn void exit_like_child(const struct child *child);
/* Has this command, and no other, run a program that is not the one that its first word names. */
void child_set_program(char *const *command, const char *program);
/* Replaces this process by the command. */
_Noreturn void exec_command(char *const *command);
