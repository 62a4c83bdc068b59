/*
 * The backstop finds targets that a job has written without passing the hooks, and reports each such writer in the
 * coverage log. It is a separate process, so that a file system that hangs cannot block `run`.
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
/* Call when the job's first process has ended. Waits for the last findings, and reports a gap if they do not come. */
void backstop_finish(const struct backstop *backstop, pid_t job, const struct rusage *usage);
