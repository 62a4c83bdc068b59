/* Decides when one file should be committed. It makes no calls of a library. The caller must serialise all calls. */
#pragma once
#include "steps.h"

enum moment {
    BETWEEN_STEPS, /* the job is about to start a new step */
    AFTER_WRITE,
    ELSEWHERE, /* the job is at work on another file, or on none */
};

enum urgency { ROUTINE, TERMINATING, LAST_CHANCE };

enum need {
    NO_COMMIT,
    COMMIT_IF_EVEN, /* only if all of a NetCDF file's record variables are equally long */
    COMMIT,
};

/* Times are of the monotonic clock, in nanoseconds. */
struct schedule {
    struct steps steps;
    int64_t dirty_since; /* the first change since the last commit, or 0 */
    int64_t changed_at, committed_at;
    int64_t step_ended_at, step_nanos; /* of the last step that can have been whole */
    int64_t flush_nanos;               /* how long the last commit took */
    int64_t pause_nanos;               /* before this burst */
    int64_t credit_nanos;              /* what may still be spent on steps that may turn out to end the burst */
    bool appends;                      /* the job has created the file, or made or grown a dataset in it */
    bool awaits_first_commit;          /* of a new file's data */
    bool awaits_first_write;           /* of the dataset that was just created */
    bool holds_step;                   /* a whole step is uncommitted */
    bool job_committed, job_ends_bursts; /* the job made the last commit; it made one to end the last burst */
    bool leaves_dead_copies;           /* each flush makes the file larger, as in SWMR mode */
    bool has_pause_watcher;            /* a thread will see the burst end, so that need not be guessed */
};

/* Reads the settings of `run --guard`. Returns false if the guard is off. */
bool schedule_configure(void);
/* The shortest time without a change that counts as a pause. */
int64_t schedule_pause_nanos(void);

void schedule_begin(struct schedule *schedule, bool created, int64_t now);
/* Call first for each of the job's calls that change the file. */
void schedule_call_began(struct schedule *schedule, int64_t now);
/* The call has changed the file. */
void schedule_changed(struct schedule *schedule, int64_t now);
/* A write has returned. */
void schedule_wrote(struct schedule *schedule, uint64_t dataset, int64_t now);
void schedule_committed(struct schedule *schedule, bool by_job, int64_t began, int64_t now);

enum need schedule_need(const struct schedule *schedule, enum moment moment, enum urgency urgency, int64_t now);
/* Whether more time alone, with no further call of the job, can lead to a commit. */
bool schedule_awaits_time(const struct schedule *schedule, int64_t now);
