/* The command line of `run`. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { MAX_ALERT_FLAGS = 64 };

struct options {
    const char *job;         /* or NULL */
    int64_t deadline_millis; /* or 0 */
    int64_t guard_millis;    /* or 0 */
    int64_t wait_millis;
    bool gate;
    bool allow_empty;
    bool allow_gaps;
    int64_t timeout_millis; /* of the gate */
    const char *expect; /* one GLOB=N line for each --expect */
    const char *shared; /* folders separated by colons, those inherited first */
    const char *recording; /* an absolute folder, or NULL */
    const char *alert_log; /* or NULL */
    /* --alert-log and --on-alert, each as one word, and then NULL. */
    const char *alert_flags[MAX_ALERT_FLAGS + 1];
    char **command;
};

/* Exits on --help and on wrong usage. */
struct options options_parse(char **arguments);
