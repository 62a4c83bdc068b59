/*
 * A signal does not say whether it went to one process or to its group. So a second child of `run`
 * waits in the group: what reaches it has reached the job, and must not be forwarded as well.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid; /* 0 if there is none */
    int socket;
};

/* The answer is one byte. */
struct witness_question {
    int number;
    pid_t sender;
};

struct witness witness_start(const char *libexec);
/* False if it cannot tell: a signal had better arrive twice than never. */
bool witness_has_seen(struct witness *witness, const siginfo_t *signal);
void witness_stop(struct witness *witness);
