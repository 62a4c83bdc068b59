/* Keeps an agent running for the spool, or a recorder in its place. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct agent {
    const char *const *command; /* starts one; NULL if `run` must not */
    const char *spool;
    int64_t started_at; /* when this process last started one, or 0 */
    int64_t seen_at;    /* when one was last seen to hold the lock */
    int failures;       /* how many in a row exited soon after their start */
};

bool agent_is_running(const char *spool);
/* Starts an agent if there is none, unless the last failed too recently and `urgent` is false. */
void agent_ensure(struct agent *agent, bool urgent);
bool agent_keeps_failing(const struct agent *agent);
/* The last line of a file in the spool, or NULL if it has none. */
const char *agent_last_log_line(const struct agent *agent, const char *file);
