/*
 * The file in which a job's processes leave word for their `run`, with no journal of their own.
 * Fields are separated by tabs:
 *
 *   rank    LAUNCH  NUMBER  OF  WATCHED  SPANS_HOSTS
 *   escape  CAUSE   ADVICE
 *
 * Noting is safe in a child of vfork, and does nothing where there is no roll.
 */
#pragma once
#include <sys/uio.h>

#include "rank.h"

#define COVERAGE_LOG_VARIABLE "CHUNKWATCH_ROLL"
#define NOTES_SUFFIX ".notes"
#define COVERAGE_RANK_LINE "rank"
#define COVERAGE_UNWATCHED_LINE "escape"

/* Copies the roll's path and this process's rank, as the job may clear its environment. */
void coverage_log_configure(char *const *environment);
bool coverage_log_exists(void);

/* The rank of a process with this environment, which may be NULL; or else that of this process. */
struct rank coverage_log_rank_of(char *const *environment);
/* Appends to the file of notes.h, which is named after the roll. */
void coverage_log_append_note(const struct iovec *parts, size_t count);

void coverage_log_rank(const struct rank *rank, bool watched);
/*
 * Something will run out of sight. The rank is that of the environment that it gets, which may be NULL,
 * or else this process's. The cause is a phrase that names no host or rank, so that it is one alert for
 * all, and the advice a sentence. Neither has a tab or a newline.
 */
void coverage_log_unwatched(char *const *environment, const char *cause, const char *advice);
