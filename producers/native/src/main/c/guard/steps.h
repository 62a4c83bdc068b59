/*
 * Finds a job's time steps in the order of its writes to one file, so that a commit falls between two of them.
 *
 * A step ends when a dataset that has grown in it grows again. If no dataset grows, it ends when one is written again.
 * A burst is the writes between two pauses. The caller must serialise all calls.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* How the latest write leaves the present step. */
enum step_state {
    STEP_SHOWS_FILL, /* a dataset has grown, and its new rows are not written yet */
    STEP_PARTIAL,    /* it has fewer writes than the earlier steps had */
    STEP_UNSURE,     /* there is no regular pattern to tell by */
    STEP_WHOLE,
};

/* A place in a burst: after so many writes, the last of them being the nth to its dataset. */
struct burst_place {
    uint32_t writes, nth;
    uint64_t dataset;
};

struct steps {
    uint64_t file;                     /* differs for each file */
    uint32_t number;                   /* of the present step */
    uint32_t writes, grown, unwritten; /* in it: the writes, the datasets grown, and those of them not written since */
    uint32_t earlier_writes[2];        /* in the last step and the one before; 0 if there was none */
    bool fills_blocks;                 /* a dataset takes several writes in it, and not to fill one record */
    uint32_t burst;
    struct burst_place place, last_step_end, expected_end;
};

void steps_begin(struct steps *steps);

/* Call before a dataset grows or is written. If that starts a new step, it returns true. */
bool steps_will_change(struct steps *steps, uint64_t dataset, bool grows);
/* The dataset's extent along its first dimension is now `rows`. */
void steps_resized(struct steps *steps, uint64_t dataset, uint64_t rows);
void steps_wrote(struct steps *steps, uint64_t dataset);
/* The job has flushed, so whatever it has left unwritten is meant. */
void steps_job_flushed(struct steps *steps);
/* The dataset's rows as of its last resize, or 0 if those are not known. */
uint64_t steps_rows(const struct steps *steps, uint64_t dataset);

enum step_state steps_state(const struct steps *steps);
/* Whether the step has gone on for so many more writes than usual that it may never end. */
bool steps_have_overrun(const struct steps *steps);

/* Call at the first change after a pause. */
void steps_begin_burst(struct steps *steps);
/* Whether the latest write is the one that ended the last whole step of the previous burst. */
bool steps_at_expected_burst_end(const struct steps *steps);
