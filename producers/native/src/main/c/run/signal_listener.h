/*
 * Tells whether a signal went only to `run` or to its whole process group, which the signal itself does not show. A
 * second child of `run`, the listener, waits in the group. A signal that reaches it has also reached the job, and
 * must not be forwarded. Its program is signal_listener/main.c, installed as signal-witness.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>

struct signal_listener {
    pid_t pid; /* 0 if there is none */
    int socket;
};

/* The answer is one byte. */
struct signal_query {
    int number;
    pid_t sender;
};

struct signal_listener signal_listener_start(const char *libexec);
/* False if the listener does not answer: it is better that a signal arrives twice than never. */
bool signal_listener_has_seen(struct signal_listener *listener, const siginfo_t *signal);
void signal_listener_stop(struct signal_listener *listener);
