/*
 * A signal does not say whether it went to one process or to its group. So a second child of `run`
 * waits in the group: what reaches it has reached the job, and must not be forwarded as well.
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
/* False if it cannot tell: a signal had better arrive twice than never. */
bool signal_listener_has_seen(struct signal_listener *listener, const siginfo_t *signal);
void signal_listener_stop(struct signal_listener *listener);
