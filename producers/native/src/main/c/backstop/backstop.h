/*
 * Finds targets that a job has written past the hooks, and notes each such writer on the roll as an
 * escape. It is a process of its own beside `run`, which a file system that hangs must not hold up.
 */
#pragma once
#include <sys/resource.h>
#include <sys/types.h>

struct backstop {
    pid_t pid; /* 0 or less if it could not start */
    int socket;
    const char *coverage_log;
};

/* Call it before the job starts. */
struct backstop backstop_start(const char *coverage_log);
/* The job's first process has ended. Waits for the last findings, and notes an escape if they do not come. */
void backstop_finish(const struct backstop *backstop, pid_t job, const struct rusage *usage);
