#include "spool_journals.h"

#include <dirent.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/sys.h"
#include "frames.h"
#include "journal_copy.h"
#include "recording_folder.h"

/* How long a run's end waits for writers that outlive its command. Most are about to exit too. */
#define STRAGGLER_NANOS (500 * MILLISECOND)
/* How long it waits for a folder that cannot be written. Shorter than `run` waits, so the allocation still exists. */
#define GIVE_UP_NANOS (4 * SECOND)

/* A journal that has no first entry after this long had no room for one. */
#define FIRST_ENTRY_TIMEOUT_NANOS (2 * SECOND)

/* Sorted by name. */
static struct journal_copy **copies;
static size_t count;

#define EACH(name)                                                                                           \
    for (struct journal_copy **at_##name = copies, *name; at_##name < copies + count && (name = *at_##name); \
         at_##name++)

/* The index of the name, or the index at which to insert it. */
static size_t index_of(const char *name)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(copies[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void find(const char *name, int segment)
{
    size_t index = index_of(name);
    if (index < count && strcmp(copies[index]->name, name) == 0)
        return;
    if (!(copies = realloc(copies, (count + 1) * sizeof *copies)))
        errx(EXIT_FAILURE, "out of memory");
    memmove(copies + index + 1, copies + index, (count++ - index) * sizeof *copies);
    copies[index] = journal_copy_begin(name, segment);
}

static void find_all(void)
{
    DIR *spool = opendir(".");
    int segment;
    for (struct dirent *entry; spool && (entry = readdir(spool));) {
        const char *name = journal_name_of(entry->d_name, &segment);
        if (name)
            find(name, segment);
    }
    if (spool)
        closedir(spool);
}

bool journals_poll(int64_t now)
{
    bool died = false;
    find_all();
    EACH(copy) {
        /* Reads early: the first entry says which process to watch, and a run's last entry says that it has ended. */
        if (!copy->ended && (copy->is_run || (!copy->started && !frames_are_full())))
            journal_copy_more(copy);
        bool lived = !copy->liveness.seen_dead_at;
        /* The pid in a file name may be a container's, so it is probed only if the journal stays empty. */
        if (copy->started || now - copy->found_at > FIRST_ENTRY_TIMEOUT_NANOS)
            liveness_probe(&copy->liveness, now);
        died |= lived && copy->liveness.seen_dead_at;
        /* A `run` that died before it journalled how its command ended counts as killed. */
        if (copy->is_run && !copy->run_over_at && !lived) {
            copy->run_over_at = copy->liveness.seen_dead_at;
            copy->run_status = SIGKILL;
        }
    }
    return died;
}

int journals_open_count(void)
{
    int open = 0;
    EACH(copy)
        open += !copy->ended;
    return open;
}

static bool is_member(const struct journal_copy *copy, const struct journal_copy *run)
{
    return !copy->is_run && !copy->ended && strcmp(copy->run, run->run) == 0;
}

static bool is_over(const struct journal_copy *run, int64_t now)
{
    if (!run->run_over_at || run->ended)
        return false;
    EACH(copy)
        if (is_member(copy, run) && !copy->liveness.seen_dead_at && now - run->run_over_at < STRAGGLER_NANOS)
            return false;
    return true;
}

bool journals_have_finished_run(int64_t now)
{
    EACH(copy)
        if (is_over(copy, now))
            return true;
    return false;
}

/* Makes one frame for each journal in turn, so that a busy journal does not delay the others. */
static void copy_all(int64_t now)
{
    EACH(copy)
        copy->drained = copy->ended;
    for (bool more = true; more;) {
        more = false;
        EACH(copy) {
            if (copy->drained || frames_are_full())
                continue;
            journal_copy_more(copy);
            more |= !copy->drained && copy->latest < now;
        }
    }
}

static bool has_uncopied_dead_member(const struct journal_copy *run)
{
    EACH(copy)
        if (is_member(copy, run) && copy->liveness.seen_dead_at)
            return true;
    return false;
}

int64_t journals_copy(int64_t now)
{
    int64_t horizon = now;
    find_all();
    copy_all(now);
    EACH(copy) {
        if (!copy->drained && copy->latest < horizon)
            horizon = copy->latest;
        if (copy->drained && !copy->ended && !copy->is_run && copy->liveness.seen_dead_at)
            journal_copy_end(copy, now);
    }
    /* A run that ended after `now` waits for the next round, as it may have a journal that was not listed. */
    EACH(run)
        if (run->drained && run->run_over_at <= now && is_over(run, now) && !has_uncopied_dead_member(run))
            journal_copy_end(run, now);
    return horizon;
}

void journals_repeat_started(void)
{
    EACH(copy)
        copy->needs_frame = true;
}

/* Frees the segments of every journal or, given a run, of that run's ended journals. */
static void free_segments(const char *run)
{
    size_t kept = 0;
    EACH(copy) {
        bool chosen = !run || (copy->ended && strcmp(copy->run, run) == 0);
        if (!chosen || !copy->ended)
            copies[kept++] = copy;
        if (chosen)
            journal_copy_free(copy);
    }
    count = kept;
}

void journals_free_copied(void)
{
    EACH(copy)
        copy->has_marker = false;
    free_segments(NULL);
}

static void add_marker(const struct journal_copy *run, int error, const int *status)
{
    char cluster[256];
    snprintf(cluster, sizeof cluster, "%s", journal_copy_variable(run, "CHUNKWATCH_CLUSTER"));
    recording_add_marker(run->run, cluster, journal_copy_variable(run, "CHUNKWATCH_JOB"), error, status);
}

/* The frames in memory are kept, and are written if the folder recovers while this process lives. */
static void give_up(struct journal_copy *run, int error, int64_t now)
{
    char id[sizeof run->run];
    strcpy(id, run->run);
    add_marker(run, error, &run->run_status);
    EACH(copy)
        if (!copy->ended && (copy == run || (is_member(copy, run) && copy->liveness.seen_dead_at)))
            journal_copy_end(copy, now);
    free_segments(id);
}

void journals_write_failed(int error, int64_t now)
{
    EACH(run) {
        if (run->run_over_at && now - run->run_over_at > GIVE_UP_NANOS) {
            give_up(run, error, now);
            return;
        }
        if (run->is_run && !run->has_marker)
            add_marker(run, error, NULL);
        run->has_marker = true;
    }
}
