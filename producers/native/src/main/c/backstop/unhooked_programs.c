#include "unhooked_programs.h"

#include <argz.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "changed_files.h"
#include "common/sys.h"
#include "file_systems.h"
#include "findings.h"
#include "target_lookup.h"
#include "watched_targets.h"

/* What a file costs besides its bytes, and how much may stay unexplained for a program that knows no array format. */
enum { FILE_OVERHEAD_BYTES = 32 << 10, SLACK_BYTES = 64 << 10 };

/* Searches are spaced out, so that a loop around a static tool does not cause one for each iteration. */
#define FIRST_PAUSE_NANOS (SECOND / 2)
#define MAX_PAUSE_NANOS (60 * SECOND)

enum text { EXECUTABLE, FOLDER, OUTPUT, ERRORS, ARGUMENTS };

struct program {
    struct program *next;
    struct note start;
    struct program_note facts;
    /* An argz vector, in the order of `enum text`. */
    char *texts;
    size_t text_bytes;
    int64_t ended; /* wall clock, or 0 */
    int64_t dirtied;
};

static struct program *running, *ended;

static const char *text_of(const struct program *program, enum text wanted)
{
    const char *text = argz_next(program->texts, program->text_bytes, NULL);
    for (enum text at = EXECUTABLE; text && at < wanted; at++)
        text = argz_next(program->texts, program->text_bytes, text);
    return text ? text : "";
}

void unhooked_program_add(const struct note *note, const char *payload, size_t bytes)
{
    struct program *program = calloc(1, sizeof *program);
    if (!program || bytes < sizeof program->facts ||
        argz_append(&program->texts, &program->text_bytes, payload + sizeof program->facts,
                    bytes - sizeof program->facts + 1))
        _exit(EXIT_FAILURE);
    program->start = *note;
    memcpy(&program->facts, payload, sizeof program->facts);
    if (note->kind != NOTE_STATIC) {
        program->ended = note->time;
        program->dirtied = note->dirtied;
    }
    struct program **list = program->ended ? &ended : &running;
    program->next = *list;
    *list = program;
}

static bool is_reaped_by(const struct program *program, const struct note *reaping)
{
    const struct note *start = &program->start;
    return reaping->pid ? start->pid == reaping->pid : start->parent == reaping->parent && kill(start->pid, 0) != 0;
}

void unhooked_program_reaped(const struct note *note)
{
    for (struct program **link = &running, *program; (program = *link);) {
        if (!is_reaped_by(program, note)) {
            link = &program->next;
            continue;
        }
        program->ended = note->time;
        program->dirtied = note->dirtied - program->start.dirtied;
        *link = program->next;
        program->next = ended;
        ended = program;
    }
}

static struct program *running_as(int pid)
{
    struct program *program = running;
    while (program && program->start.pid != pid)
        program = program->next;
    return program;
}

void unhooked_program_add_path(int pid, const char *path)
{
    struct program *program = running_as(pid);
    if (program)
        argz_add(&program->texts, &program->text_bytes, path);
}

bool unhooked_program_report(int pid, const char *target)
{
    struct program *program = running_as(pid);
    if (program)
        report_static_writer(program->facts.name, &program->facts.rank, target);
    return program;
}

/* Resolves an argument as a path of the program's. Failing that resolves its folder, as it may be a prefix; or NULL. */
static char *resolve_argument(const struct program *program, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : text_of(program, FOLDER), name);
    char *found = realpath(path, NULL);
    *strrchr(path, '/') = '\0';
    return found ? found : realpath(path, NULL);
}

static void search_near(struct change_search *search, const struct program *program)
{
    const char *text = argz_next(program->texts, program->text_bytes, NULL);
    while ((text = argz_next(program->texts, program->text_bytes, text))) {
        const char *name = *text != '/' && strchr(text, '=') ? strchr(text, '=') + 1 : text;
        char *place = *name ? resolve_argument(program, name) : NULL;
        if (place && (program->dirtied > 0 || !charges_writes(place)))
            change_search_add(search, place);
        free(place);
    }
}

/* The earliest timestamp that a change at `time` or later can have, given coarse clocks or whole seconds. */
static int64_t earliest_shown(int64_t time, bool whole_seconds)
{
    time -= FILE_CLOCK_LAG_NANOS;
    return whole_seconds ? time / SECOND * SECOND : time;
}

static bool ran_at(const struct program *program, struct timespec time)
{
    return nanos_of(time) >= earliest_shown(program->facts.began, time.tv_nsec == 0) &&
           nanos_of(time) <= program->ended;
}

static int64_t size_before(const struct program *program, const char *path)
{
    return strcmp(path, text_of(program, OUTPUT)) == 0   ? program->facts.stream_bytes[0]
           : strcmp(path, text_of(program, ERRORS)) == 0 ? program->facts.stream_bytes[1]
                                                         : -1;
}

/* Whether the executable contains a signature or name that a writer of targets needs. True if it cannot be read. */
static bool knows_array_formats(const struct program *program)
{
    static const char *const marks[] = {"\211HDF", "CDF\001", "CDF\002", "CDF\005", "NetCDF: ", "zarr.json", ".zarray"};
    static char *piece;
    static size_t room;
    char *path = resolve_argument(program, text_of(program, EXECUTABLE));
    FILE *file = path ? fopen(path, "re") : NULL;
    free(path);
    if (!file)
        return true;
    bool found = false;
    while (!found && getdelim(&piece, &room, '\0', file) > 0)
        for (size_t i = 0; i < COUNT(marks); i++)
            found |= strstr(piece, marks[i]) != NULL;
    found |= ferror(file);
    fclose(file);
    return found;
}

static bool is_watched(const struct changed_file *file)
{
    return watched_target_covers(file->path, nanos_of(file->status.st_mtim));
}

static void check_static(const struct program *program, const struct change_search *search)
{
    int64_t unexplained = program->dirtied;
    for (const struct changed_file *file = search->files; file; file = file->next) {
        /* A log counts if it grew, as others go on writing to it. ctime counts too, as a copy may set mtime back. */
        int64_t before = size_before(program, file->path);
        bool in_time = ran_at(program, file->status.st_mtim) || ran_at(program, file->status.st_ctim);
        bool is_its_log = before >= 0 && file->status.st_size > before;
        if ((!in_time && !is_its_log) || is_watched(file))
            continue;
        char *target = target_of(file->path, &file->status);
        if (target)
            report_static_writer(program->facts.name, &program->facts.rank, target);
        else
            unexplained -= file->status.st_size - (before > 0 ? before : 0) + FILE_OVERHEAD_BYTES;
        free(target);
    }
    if (unexplained > SLACK_BYTES || (unexplained > 0 && knows_array_formats(program)))
        report_static_writer(program->facts.name, &program->facts.rank, NULL);
}

/* Skips a file that is much larger than the program's unhooked writes, as that is more likely another job's. */
static void check_dynamic(const struct program *program, const struct change_search *search)
{
    for (const struct changed_file *file = search->files; file; file = file->next) {
        bool fits = ran_at(program, file->status.st_mtim) && file->status.st_size / 2 <= program->dirtied;
        char *target = fits && !is_watched(file) ? target_of(file->path, &file->status) : NULL;
        if (target)
            report_unseen_writer(program->facts.name, target);
        free(target);
    }
}

static void check_ended(void)
{
    struct change_search search = {.since = INT64_MAX};
    for (const struct program *program = ended; program; program = program->next)
        if (earliest_shown(program->facts.began, true) < search.since)
            search.since = earliest_shown(program->facts.began, true);
    for (const struct program *program = ended; program; program = program->next)
        search_near(&search, program);
    for (struct program *program; (program = ended); free(program)) {
        (program->start.kind == NOTE_STATIC ? check_static : check_dynamic)(program, &search);
        ended = program->next;
        free(program->texts);
    }
    change_search_free(&search);
}

void unhooked_programs_check(bool last)
{
    static int64_t due, pause = FIRST_PAUSE_NANOS;
    if (ended && (last || monotonic_nanos() >= due)) {
        check_ended();
        due = monotonic_nanos() + pause;
        pause = pause < MAX_PAUSE_NANOS / 2 ? 2 * pause : MAX_PAUSE_NANOS;
    }
    for (const struct program *program = running; last && program; program = program->next)
        report_static_writer(program->facts.name, &program->facts.rank, NULL);
}
