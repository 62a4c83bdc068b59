/* Copies one journal from the spool, which is the working folder, into frames. */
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

    int oldest, segment; /* the first segment that is not deleted, and the one being read */
    size_t offset;
    int64_t reached; /* the position at which its last frame ended */
    int64_t latest;  /* the time of the last entry copied */
    int torn, failures;
    unsigned char last_header[SEGMENT_HEADER_BYTES - SEGMENT_DROPPED_AT]; /* of the header, in its last frame */
    bool needs_frame;
    bool drained;

    bool is_run;
    int64_t run_over_at; /* when its command was seen to have ended, or 0 */
    int run_status;
    bool has_marker; /* whether the record's folder has a mark for this run */
    bool ended;  /* whether its last frame is made */
};

/* NULL unless the file is a segment. Says which journal's, and its number. */
const char *journal_name_of(const char *file, int *segment);
struct journal_copy *journal_copy_begin(const char *name, int any_segment);
/* Makes a frame of what is new, or of as much as one holds. */
void journal_copy_more(struct journal_copy *copy);
void journal_copy_end(struct journal_copy *copy, int64_t now);
/* The value of a variable that its first entry has, until the next call; empty if there is none. */
const char *journal_copy_variable(const struct journal_copy *copy, const char *name);
/* Frees the segments that are copied; of a journal that has ended, all, and the copy too. */
void journal_copy_free(struct journal_copy *copy);
