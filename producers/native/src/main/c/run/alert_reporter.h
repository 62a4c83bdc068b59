/* Has the job's alerts told to its user, by a command that can read Kafka. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

#include "destination.h"
#include "options.h"

struct alert_reporter {
    const struct options *options;
    const struct destination *destination;
    const char *libexec;
    const char *job;
    const char *run;
    bool late;      /* whether the follower starts only when the job has ended */
    pid_t follower; /* or 0 */
    int pipe;       /* to its standard input */
};

/* To be called just before the job starts. */
void alert_reporter_begin(struct alert_reporter *reporter);
/* To be called once it has ended. With `count_ranks`, only the monitor can say how many were watched. */
void alert_reporter_finish(struct alert_reporter *reporter, bool shipped, bool count_ranks);
/* In its place, for a job that has succeeded under --gate. Returns the gate's exit status. */
int alert_reporter_gate(struct alert_reporter *reporter, bool shipped, bool count_ranks);
