/*
 * Restores an HDF5 file in place to the last commit in its rollback log. It first saves the bytes that it displaces,
 * and can be killed and repeated. It allocates, so a signal handler must not use it. `path` has no link at its end.
 */
#pragma once
#include <stdint.h>

enum restore_outcome {
    RESTORE_DONE,
    RESTORE_NO_LOG,
    RESTORE_IN_USE,  /* the writer lives, or another process has the file open */
    RESTORE_STALE,   /* the log is damaged or is not of this content, so it is of no use to anyone */
    RESTORE_REFUSED, /* `salvage` may still be able to use the log */
};

struct restore_result {
    enum restore_outcome outcome;
    const char *reason;      /* unless it is done: a phrase that follows "because" */
    int64_t commit_millis;   /* since 1970 */
    int64_t length;          /* of the data that was kept */
    int64_t displaced_bytes; /* that were written after the commit, and are now in the side file */
};

/* Leaves the file alone unless the outcome is RESTORE_DONE, or a write fails on the way. It deletes a blank log. */
struct restore_result restore_file(const char *path);
/* The outcome that restore_file would have. */
enum restore_outcome restore_check(const char *path);
