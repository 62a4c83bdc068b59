/* Runs a command as a child, so that it gets the same signals as it would without `run`. */
#pragma once
#include <poll.h>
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
    int interrupts; /* how many SIGINTs this process had received when the child ended */
    struct rusage usage;
};

/* Blocks signals, to be received with sigtimedwait. Children get the original mask and dispositions. */
void block_signals(void);
/* Sleeps. Returns the number of a signal that interrupts the sleep and is not ignored, or else 0. */
int wait_for_interruption(int64_t nanos);
/* The same, but it also returns once the descriptor is ready. May return before either, or the time is up. */
int wait_for_descriptor(struct pollfd *wanted, int64_t nanos);

/* The child calls `prepare` first, prints the reason if the command cannot start, and is killed if `run` dies. */
struct child child_start(char *const *command, void (*prepare)(void), const char *libexec);
/* Waits, and forwards the signals that did not reach the child directly. May return false before the time is up. */
bool child_ends_within(struct child *child, int64_t nanos);
/* The status that a shell would give. */
int child_exit_status(const struct child *child);
/* Dies of SIGINT if one has arrived since the child ended. A shell stops its loop only if `run` does so. */
void exit_if_interrupted_after(const struct child *child);
/* Ends this process as the child ended, by the same signal if it was one. */
_Noreturn void exit_like_child(const struct child *child);
/* Makes this one command exec `program`, and not the program that its first word names. */
void child_set_program(char *const *command, const char *program);
/* Replaces this process by the command. */
_Noreturn void exec_command(char *const *command);
