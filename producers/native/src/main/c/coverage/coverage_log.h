/*
 * The coverage log is the file through which a job's processes tell their `run` what is watched and what is not. A
 * process needs no journal for this. run/coverage_report.c reads it. Fields are separated by tabs:
 *
 *   rank    LAUNCH  NUMBER  OF  WATCHED  SPANS_HOSTS
 *   escape  CAUSE   ADVICE
 *   exclude IS_FOLDER  PATTERN
 *   store   SHARED  ROOT
 *   begun   LOG     SHARED  PATH
 *   ended   LOG
 *   undone  MILLIS  LENGTH  DISPLACED  PATH
 *
 * In the last three, numbers are hexadecimal, and a null byte in PATH stands for a newline.
 *
 * The functions are safe in a child of vfork. Without a log they do nothing. In the environment and in the spool,
 * the log is named "roll".
 */
#pragma once
#include <stdint.h>
#include <sys/uio.h>

#include "rank.h"

#define COVERAGE_LOG_VARIABLE "CHUNKWATCH_ROLL"
#define UNREAD_SUFFIX ".unread"
#define NOTES_SUFFIX ".notes"
#define COVERAGE_RANK_LINE "rank"
#define COVERAGE_UNWATCHED_LINE "escape"
#define COVERAGE_EXCLUDED_LINE "exclude"
#define COVERAGE_STORE_LINE "store"
#define COVERAGE_ROLLBACK_BEGUN_LINE "begun"
#define COVERAGE_ROLLBACK_ENDED_LINE "ended"
#define COVERAGE_RESTORED_LINE "undone"

/* Copies the log's path and this process's rank, as the job may clear its environment later. */
void coverage_log_configure(char *const *environment);
bool coverage_log_exists(void);
/* The file of core/unread_names.h, which is deleted with the log. */
const char *coverage_log_unread_path(void);

/* The rank in this environment, which may be NULL. If it has none, the rank of this process. */
struct rank coverage_log_rank_of(char *const *environment);
/* Appends to the file of backstop_notes.h, whose name is the log's plus NOTES_SUFFIX. */
void coverage_log_append_note(const struct iovec *parts, size_t count);

void coverage_log_rank(const struct rank *rank, bool watched);
/*
 * Reports that something will run unwatched, and marks coverage_log_rank_of(environment) as unwatched.
 *
 * `cause` is a phrase that names no host or rank, so that all ranks share one alert. `advice` is a sentence.
 * Neither may contain a tab or a newline.
 */
void coverage_log_unwatched(char *const *environment, const char *cause, const char *advice);
/* Reports that an exclusion of the site's has hidden something; see exclusions.h. */
void coverage_log_excluded(bool is_folder, const char *pattern, size_t length);
/* Reports that the root metadata of a store was deleted; see run/store_remains.h. */
void coverage_log_store_removed(const char *root, bool shared);

/* These report that a file has a rollback log, which `log` identifies, and that the log has been deleted. */
void coverage_log_rollback_begun(uint64_t log, const char *file, bool shared);
void coverage_log_rollback_ended(uint64_t log);
/* Reports that this process has restored a file; see rollback/restore.h. */
void coverage_log_restored(const char *file, int64_t commit_millis, int64_t length, int64_t displaced_bytes);
