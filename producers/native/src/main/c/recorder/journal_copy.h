/* Copies one journal into frames. The spool is the working folder. */
#pragma once
#include <stddef.h>

#include "journal_format.h"
#include "process_liveness.h"

struct journal_copy {
    char name[96];
    char run[33];
    int64_t found_at;
    struct process_liveness liveness;
    unsigned char *started; /* its first entry, or NULL */
    size_t started_bytes;

    int oldest, segment; /* the first segment that is not yet deleted, and the one being read */
    size_t offset;
    int64_t reached; /* the position at which its last frame ended */
    int64_t latest;  /* the time of the last entry copied */
    int torn, failures;
    unsigned char last_header[SEGMENT_HEADER_BYTES - SEGMENT_DROPPED_AT]; /* as its last frame reported it */
    bool needs_frame;
    bool drained;

    bool is_run;
    int64_t run_over_at; /* when its command was seen to have ended, or 0 */
    int run_status;
    bool has_marker; /* whether the recording folder has a marker for this run */
    bool ended;  /* whether its last frame has been made */
};

/* Parses a segment's file name into its journal's name and its number. NULL for any other file. */
const char *journal_name_of(const char *file, int *segment);
struct journal_copy *journal_copy_begin(const char *name, int any_segment);
/* Makes one frame of the new entries, or of as many as fit. */
void journal_copy_more(struct journal_copy *copy);
void journal_copy_end(struct journal_copy *copy, int64_t now);
/* The value of a variable in the `Started` entry, or an empty string. Valid until the next call. */
const char *journal_copy_variable(const struct journal_copy *copy, const char *name);
/* Deletes the segments that have been copied. If the journal has ended, deletes them all and frees `copy`. */
void journal_copy_free(struct journal_copy *copy);
