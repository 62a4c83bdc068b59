/* Gets a run's journals shipped from the spool by an agent or recorder, and warns if that fails. */
#pragma once
#include "agent.h"
#include "destination.h"

struct shipping {
    struct agent agent;
    bool quiet;
    bool embedded;
    bool deferred; /* no agent starts until the job has ended, since the job may need the threads */
    bool recorder_failed; /* whether a recorder has been seen to fail */
};

/* Call just before the job starts. It starts the embedded stack if that will be needed. */
struct shipping shipping_for(const struct destination *destination, const char *libexec, bool quiet);
/* Call regularly while the job runs. */
void shipping_poll(struct shipping *shipping);
/*
 * Waits for shipping. Returns whether all that the run wrote has left the spool, or will when the next command
 * starts. Deferred shipping is left to the last of the spool's jobs, unless `wait_for_other_jobs` is set.
 */
bool shipping_await(struct shipping *shipping, int64_t millis, bool wait_for_other_jobs);
