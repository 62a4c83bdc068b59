#include "watched_targets.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "file_systems.h"

/* More than a file server's clock is ahead of this host's. */
#define MAX_SKEW_NANOS (10 * SECOND)

/* Both of these begin with their key in a tree. */
struct announcement {
    uint64_t path_hash;
    int64_t writers;
    int64_t last_ended; /* the time of day */
};

struct writer {
    uint64_t id;
    struct announcement **announcements;
    size_t count;
};

static void *announcements, *writers;

static int compare(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

static void *find(void **tree, uint64_t key)
{
    void **node = tfind(&key, tree, compare);
    return node ? *node : NULL;
}

static void *find_or_add(void **tree, uint64_t key, size_t bytes)
{
    uint64_t *entry = find(tree, key);
    if (entry)
        return entry;
    if ((entry = calloc(1, bytes)))
        *entry = key;
    if (!entry || !tsearch(entry, tree, compare))
        _exit(EXIT_FAILURE);
    return entry;
}

static uint64_t id_of(const struct note *note)
{
    return note->pid_namespace << 32 | (uint32_t)note->pid;
}

static struct announcement *announcement_of(const char *path)
{
    return find_or_add(&announcements, hash_string(path), sizeof(struct announcement));
}

void watched_add(const struct note *note, const char *path)
{
    struct writer *writer = find_or_add(&writers, id_of(note), sizeof *writer);
    struct announcement *announcement = announcement_of(path);
    if (writer->count > 0 && writer->announcements[writer->count - 1] == announcement)
        return;
    if (!(writer->announcements = reallocarray(writer->announcements, writer->count + 1, sizeof announcement)))
        _exit(EXIT_FAILURE);
    writer->announcements[writer->count++] = announcement;
    announcement->writers++;
}

void watched_renamed(const struct note *note, const char *from, const char *to)
{
    if (watched_covers(from, 0))
        watched_add(note, to);
    /* Its writers go on under the new name, which is then covered for good. */
    if (watched_is_in_use(from))
        announcement_of(to)->writers++;
}

void watched_ended(const struct note *note)
{
    struct writer *writer = find(&writers, id_of(note));
    if (!writer)
        return;
    for (size_t i = 0; i < writer->count; i++) {
        writer->announcements[i]->writers--;
        writer->announcements[i]->last_ended = note->time;
    }
    tdelete(writer, &writers, compare);
    free(writer->announcements);
    free(writer);
}

bool watched_by(const struct note *note)
{
    return find(&writers, id_of(note));
}

/* The time of day up to which the path is covered: -1 if it never was, and INT64_MAX while it is in use. */
static int64_t covered_until(const char *path)
{
    int64_t until = -1;
    for (const char *end = path + strlen(path); end && end > path; end = memrchr(path, '/', (size_t)(end - path))) {
        const struct announcement *found = find(&announcements, hash_bytes(path, (size_t)(end - path)));
        if (found && found->writers > 0)
            return INT64_MAX;
        if (found && found->last_ended > until)
            until = found->last_ended;
    }
    return until;
}

bool watched_is_in_use(const char *path)
{
    return covered_until(path) == INT64_MAX;
}

bool watched_covers(const char *path, int64_t modified)
{
    int64_t until = covered_until(path);
    return until >= 0 && (modified <= until || (modified - MAX_SKEW_NANOS <= until && !has_local_clock(path)));
}
