#include "suspect_files.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/sys.h"
#include "coverage/backstop_notes.h"
#include "excluded_processes.h"
#include "findings.h"
#include "target_lookup.h"
#include "unhooked_programs.h"
#include "watched_targets.h"

#define FIRST_PAUSE_NANOS (SECOND / 2)
#define MAX_PAUSE_NANOS (60 * SECOND)
/* Allows for a watched writer, which reports a target only just after the write that makes it one. */
#define GRACE_NANOS (5 * SECOND)

struct suspect {
    struct suspect *next;
    const char *path;
    char program[PROGRAM_NAME_BYTES];
    int pid;
    int64_t since;
    /* Whether the process that has it open has written anything since the last check. */
    bool has_new_writes;
    /* By the monotonic clock. */
    int64_t due, pause;
    /* Set once the file is known to have changed: the target that it is, or is part of. */
    char *target;
    int64_t modified;
};

static struct suspect *suspects;
static void *by_path;

static int compare(const void *one, const void *other)
{
    return strcmp(((const struct suspect *)one)->path, ((const struct suspect *)other)->path);
}

void suspect_file_add(const char *path, const char *program, int pid, int64_t since)
{
    struct suspect **known = tfind(&(struct suspect){.path = path}, &by_path, compare);
    struct suspect *suspect = known ? *known : calloc(1, sizeof *suspect + strlen(path) + 1);
    if (!suspect)
        return;
    if (!known) {
        *suspect =
            (struct suspect){suspects, strcpy((char *)(suspect + 1), path), .since = since, .pause = FIRST_PAUSE_NANOS};
        tsearch(suspects = suspect, &by_path, compare);
    }
    if (!suspect->target && (!known || suspect->pid != pid)) {
        snprintf(suspect->program, sizeof suspect->program, "%s", program);
        suspect->pid = pid;
        unhooked_program_add_path(pid, path);
    }
    suspect->has_new_writes = true;
}

static void look_at(struct suspect *suspect, int64_t now)
{
    struct stat status;
    suspect->modified = sys_stat(AT_FDCWD, suspect->path, &status, 0) ? nanos_of(status.st_mtim) : INT64_MIN;
    if (suspect->modified >= suspect->since - FILE_CLOCK_LAG_NANOS &&
        !watched_target_covers(suspect->path, suspect->modified))
        suspect->target = target_of(suspect->path, &status);
    suspect->has_new_writes = false;
    suspect->due = now + (suspect->target ? GRACE_NANOS : suspect->pause);
    suspect->pause = suspect->pause < MAX_PAUSE_NANOS / 2 ? 2 * suspect->pause : MAX_PAUSE_NANOS;
}

/* Returns whether the file needs no further checks. */
static bool check_suspect(struct suspect *suspect, int64_t now, bool last)
{
    if (now < suspect->due && !last)
        return false;
    if (watched_target_is_in_use(suspect->path) || is_excluded_process(suspect->pid))
        return true;
    if (suspect->has_new_writes && !suspect->target) {
        look_at(suspect, now);
        if (!last)
            return false;
    }
    if (suspect->target && !watched_target_covers(suspect->path, suspect->modified) &&
        !unhooked_program_report(suspect->pid, suspect->target))
        report_unseen_writer(suspect->program, suspect->target);
    return suspect->target || now > suspect->due + MAX_PAUSE_NANOS;
}

void suspect_files_check(bool last)
{
    int64_t now = monotonic_nanos();
    for (struct suspect **link = &suspects, *suspect; (suspect = *link);) {
        if (!check_suspect(suspect, now, last)) {
            link = &suspect->next;
            continue;
        }
        *link = suspect->next;
        tdelete(suspect, &by_path, compare);
        free(suspect->target);
        free(suspect);
    }
}
