/*
 * The files that the guard commits, whatever their library. A library's driver reports the job's calls here, and is
 * asked to flush when the file's schedule says so. Any thread may call these functions.
 */
#pragma once
#include <stdatomic.h>

#include "schedule.h"

struct guarded;

struct attempt {
    enum need need;
    bool is_in_job_call; /* it is made inside one of the job's calls of this library */
    uint64_t changes;    /* the file's count as the attempt began */
};

struct driver {
    /* Flushes and commits the file, and returns whether it did. */
    bool (*commit)(struct guarded *file, const struct attempt *attempt);
};

/* A driver keeps these in memory that is never freed, and leaves the fields to this module. */
struct guarded {
    _Atomic(struct guarded *) next;
    bool is_listed;
    atomic_bool is_open;
    atomic_bool is_unfinished; /* it has uncommitted changes, and no commit since a SIGTERM */
    bool is_finished;
    _Atomic(const struct driver *) driver;
    _Atomic(const void *) library;
    atomic_bool is_thread_safe; /* its library */
    _Atomic uint64_t changes;
    struct schedule schedule;
};

void commits_forked(void);

void guarded_open(struct guarded *file, const struct driver *driver, const void *library, bool is_thread_safe,
                  bool created);
/* Also for a file that can no longer be guarded. */
void guarded_close(struct guarded *file);
void guarded_set_leaves_dead_copies(struct guarded *file);

/* Call before the job writes or resizes a dataset, and guarded_call_ended after it. It may commit. */
void guarded_call_began(struct guarded *file, uint64_t dataset, bool resizes);
void guarded_call_ended(void);
/* Call these once the job's call has succeeded. The first may commit. */
void guarded_wrote(struct guarded *file, uint64_t dataset, bool has_pause_watcher);
void guarded_resized(struct guarded *file, uint64_t dataset, uint64_t rows);
void guarded_changed(struct guarded *file, bool made_dataset);
/* For a job that only changes metadata, and so has no steps. */
void guarded_commit_if_due(struct guarded *file);
void guarded_job_committed(struct guarded *file);
/* As steps_rows. */
uint64_t guarded_rows(struct guarded *file, uint64_t dataset);

/* Whether the job has not touched the file since the attempt began, or is itself making the attempt. */
bool attempt_is_current(const struct guarded *file, const struct attempt *attempt);

/* From here on, every file is committed at its next safe moment. */
void commits_set_urgency(enum urgency urgency);
/* These two take no lock, so a signal handler may call them at any time. */
bool commits_are_unfinished(void);
bool commit_is_under_way(void);

/* For a caller that is outside every library, and has stopped the job's threads unless `thread_safe_only`. */
bool commits_are_needed(bool thread_safe_only);
void commit_those_needed(bool thread_safe_only);
/* Whether the job is in none of the reported calls, and has made none for a while. */
bool commits_job_has_paused(void);
/* Whether more time alone can lead to a commit of a thread-safe library's file. */
bool commits_await_time(void);
