#include "findings.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "coverage/coverage_log.h"
#include "coverage/harmless_programs.h"

/* The coverage log's reader accepts a cause or an advice of up to TEXT_BYTES. */
enum { TEXT_BYTES = 512, MAX_SHOWN_BYTES = 320 };

static bool is_first_report_of(const char *program)
{
    static void *reported;
    int (*compare)(const void *, const void *) = (int (*)(const void *, const void *))strcmp;
    if (tfind(program, &reported, compare))
        return false;
    char *kept = strdup(program);
    if (kept)
        tsearch(kept, &reported, compare);
    return true;
}

static char *printable(char *text)
{
    for (char *at = text; *at; at++)
        *at = (unsigned char)*at < ' ' ? '?' : *at;
    return text;
}

/* All of a path, or the end of a long one. */
static const char *shortened(const char *path)
{
    static char cut[MAX_SHOWN_BYTES + 4];
    size_t length = strlen(path);
    if (length <= MAX_SHOWN_BYTES)
        return path;
    strcpy(stpcpy(cut, "..."), path + length - MAX_SHOWN_BYTES);
    return cut;
}

void report_unseen_writer(const char *program, const char *target)
{
    if (is_harmless_program(program) || !is_first_report_of(program))
        return;
    char cause[TEXT_BYTES];
    snprintf(cause, sizeof cause, "%.63s wrote %s in a way that capture does not see", program, shortened(target));
    coverage_log_unwatched(
        NULL, printable(cause),
        "Check its output with `chunkwatch verify`, and have it write through libc, without io_uring, "
        "dlmopen or system calls of its own.");
}

void report_static_writer(const char *program, const struct rank *rank, const char *target)
{
    coverage_log_rank(rank, false);
    if (!is_first_report_of(program))
        return;
    char cause[TEXT_BYTES], advice[TEXT_BYTES];
    snprintf(cause, sizeof cause, "%s is linked statically", program);
    if (target)
        snprintf(advice, sizeof advice, "It wrote %s: check that with `chunkwatch verify`, and link it dynamically.",
                 shortened(target));
    else
        snprintf(advice, sizeof advice, "What it wrote is not all known. Link it dynamically" HARMLESS_ADVICE);
    coverage_log_unwatched(NULL, printable(cause), printable(advice));
}
