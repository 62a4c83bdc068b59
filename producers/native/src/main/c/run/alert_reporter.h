/*
 * Reports the job's alerts to its user, through Java commands that can read Kafka. The "follower" serves
 * --alert-log and --on-alert while the job runs. The "summary" runs when it has ended.
 */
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

/* Call just before the job starts. */
void alert_reporter_begin(struct alert_reporter *reporter);
/* Call once the job has ended. With `count_ranks`, the monitor is asked how many ranks were watched. */
void alert_reporter_finish(struct alert_reporter *reporter, bool shipped, bool count_ranks);
/* Replaces alert_reporter_finish for a job that has succeeded under --gate. Returns the gate's exit status. */
int alert_reporter_gate(struct alert_reporter *reporter, bool shipped, bool count_ranks);
