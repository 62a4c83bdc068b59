/* Sees to it that an agent serves the spool. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct agent {
    const char *launcher;
    const char *spool;
    int64_t started_at; /* when this process last started one, or 0 */
    int64_t seen_at;    /* when one last held the lock */
    int failures;       /* how many in a row were gone soon after their start */
};

/* Starts an agent if there is none, unless the last failed too recently and `urgent` is false. */
void agent_ensure(struct agent *agent, bool urgent);
bool agent_keeps_failing(const struct agent *agent);
/* The last line of the agents' log, or else where that log is. */
const char *agent_last_words(const struct agent *agent);
