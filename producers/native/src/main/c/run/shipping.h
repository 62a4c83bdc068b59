/* Has a run's journals taken from the spool, and says so if that fails. */
#pragma once
#include "agent.h"
#include "destination.h"

struct shipping {
    struct agent agent;
    bool quiet;
    bool embedded;
    bool deferred; /* until the job has ended, since it may need the tasks that an agent would take */
    bool recorder_failed; /* whether a recorder has been seen to fail */
};

struct shipping shipping_for(const struct destination *destination, const char *libexec, bool quiet);
/* To be called now and then while the job runs. */
void shipping_poll(struct shipping *shipping);
/*
 * Returns whether all that the run wrote has left the spool in that time, or will as the next command starts.
 * If it is deferred, it is left to the last of the spool's jobs, unless this is to `wait_for_other_jobs` those.
 */
bool shipping_await(struct shipping *shipping, int64_t millis, bool wait_for_other_jobs);
