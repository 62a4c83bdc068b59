#include "guarded_files.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/journal.h"
#include "common/sys.h"
#include "coverage/coverage_log.h"
#include "rollback/log_format.h"
#include "rollback/restore.h"
#include "util.h"

/* A writer that got SIGTERM together with its shell commits for some seconds more. */
#define WRITER_WAIT_NANOS (11 * SECOND)
#define POLL_NANOS (50 * MILLISECOND)

/* Further files are only counted. */
enum { MAX_MESSAGES = 10 };

/* The rollback logs that exist, as far as the writers have said. */
static struct guarded_file {
    struct guarded_file *next;
    uint64_t id;
    bool shared;
    char path[];
} *files;

static int restored, refused;

static bool may_print(int count, bool quiet)
{
    return !quiet && count <= MAX_MESSAGES;
}

static const char *size_text(int64_t bytes)
{
    return bytes < 100000 ? format_string("%" PRId64 " bytes", bytes) : format_string("%.1f MB", (double)bytes / 1e6);
}

static void print_restored(const char *path, struct restore_result result, bool quiet)
{
    char when[32], side_file[PATH_MAX] = "";
    time_t seconds = result.commit_millis / 1000;
    if (!may_print(++restored, quiet))
        return;
    strftime(when, sizeof when, "%F %T", localtime(&seconds));
    log_path_of(path, DISPLACED_SUFFIX, side_file);
    print_message("restored %s to its last commit, at %s, and kept %s%s", path, when, size_text(result.length),
                  result.displaced_bytes && sys_exists(side_file)
                      ? format_string("; the %s written later are saved for 'chunkwatch salvage' in %s",
                                      size_text(result.displaced_bytes), side_file)
                      : "");
}

static void forget(uint64_t id)
{
    for (struct guarded_file **link = &files; *link; link = &(*link)->next) {
        struct guarded_file *file = *link;
        if (file->id == id) {
            *link = file->next;
            free(file);
            return;
        }
    }
}

static void remember(uint64_t id, bool shared, const char *path)
{
    forget(id);
    struct guarded_file *file = malloc(sizeof *file + strlen(path) + 1);
    if (!file)
        return;
    *file = (struct guarded_file){files, id, shared};
    strcpy(file->path, path);
    files = file;
}

bool guarded_files_read(const char *line, size_t length, bool quiet)
{
    uint64_t id;
    int shared, path_at = 0;
    struct restore_result result;
    if (sscanf(line, COVERAGE_ROLLBACK_ENDED_LINE "\t%" SCNx64, &id) == 1) {
        forget(id);
        return true;
    }
    bool is_begun = sscanf(line, COVERAGE_ROLLBACK_BEGUN_LINE "\t%" SCNx64 "\t%1d\t%n", &id, &shared, &path_at) == 2;
    if (!is_begun)
        sscanf(line, COVERAGE_RESTORED_LINE "\t%" SCNx64 "\t%" SCNx64 "\t%" SCNx64 "\t%n",
               (uint64_t *)&result.commit_millis, (uint64_t *)&result.length, (uint64_t *)&result.displaced_bytes,
               &path_at);
    char path[PATH_MAX] = "";
    if (!path_at || length - (size_t)path_at > sizeof path)
        return false;
    for (size_t i = 0; (size_t)path_at + i + 1 < length; i++)
        path[i] = line[(size_t)path_at + i] ? line[(size_t)path_at + i] : '\n';
    if (is_begun)
        remember(id, shared, path);
    else
        print_restored(path, result, quiet);
    return true;
}

static void restore(const struct guarded_file *file, int64_t deadline, bool quiet)
{
    struct restore_result result;
    while ((result = restore_file(file->path)).outcome == RESTORE_IN_USE && monotonic_nanos() < deadline)
        sys_sleep(POLL_NANOS);
    if (result.outcome == RESTORE_DONE) {
        journal_restored(file->shared, file->path, result.commit_millis, result.displaced_bytes);
        print_restored(file->path, result, quiet);
    } else if (result.outcome != RESTORE_NO_LOG && sys_exists(file->path) && may_print(++refused, quiet)) {
        print_message("did not restore %s, because %s; 'chunkwatch salvage' can recover a copy", file->path,
                      result.reason);
    }
}

void guarded_files_restore(bool command_failed, bool quiet)
{
    int64_t deadline = monotonic_nanos() + (command_failed ? WRITER_WAIT_NANOS : 0);
    for (const struct guarded_file *file = files; file; file = file->next)
        restore(file, deadline, quiet);
    if (!quiet && (restored > MAX_MESSAGES || refused > MAX_MESSAGES))
        print_message("in all, %d files were restored and %d were not", restored, refused);
}
