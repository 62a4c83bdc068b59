#include "watched_targets.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "file_systems.h"

/* More than a file server's clock may be ahead of this host's. */
#define MAX_SKEW_NANOS (10 * SECOND)

/* Both structures start with their key, for tsearch. */
struct watched_target {
    uint64_t path_hash;
    int64_t writers;
    int64_t last_ended; /* wall clock */
};

struct writer {
    uint64_t id;
    struct watched_target **targets;
    size_t count;
};

static void *targets, *writers;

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

static struct watched_target *target_named(const char *path)
{
    return find_or_add(&targets, hash_string(path), sizeof(struct watched_target));
}

void watched_target_add(const struct note *note, const char *path)
{
    struct writer *writer = find_or_add(&writers, id_of(note), sizeof *writer);
    struct watched_target *target = target_named(path);
    if (writer->count > 0 && writer->targets[writer->count - 1] == target)
        return;
    if (!(writer->targets = reallocarray(writer->targets, writer->count + 1, sizeof target)))
        _exit(EXIT_FAILURE);
    writer->targets[writer->count++] = target;
    target->writers++;
}

void watched_target_renamed(const struct note *note, const char *from, const char *to)
{
    if (watched_target_covers(from, 0))
        watched_target_add(note, to);
    /* Its writers continue under the new name, which then counts as watched for the rest of the run. */
    if (watched_target_is_in_use(from))
        target_named(to)->writers++;
}

void watched_writer_ended(const struct note *note)
{
    struct writer *writer = find(&writers, id_of(note));
    if (!writer)
        return;
    for (size_t i = 0; i < writer->count; i++) {
        writer->targets[i]->writers--;
        writer->targets[i]->last_ended = note->time;
    }
    tdelete(writer, &writers, compare);
    free(writer->targets);
    free(writer);
}

bool is_watched_writer(const struct note *note)
{
    return find(&writers, id_of(note));
}

/* The wall-clock time up to which the path was watched: -1 if it never was, and INT64_MAX while it is in use. */
static int64_t covered_until(const char *path)
{
    int64_t until = -1;
    for (const char *end = path + strlen(path); end && end > path; end = memrchr(path, '/', (size_t)(end - path))) {
        const struct watched_target *found = find(&targets, hash_bytes(path, (size_t)(end - path)));
        if (found && found->writers > 0)
            return INT64_MAX;
        if (found && found->last_ended > until)
            until = found->last_ended;
    }
    return until;
}

bool watched_target_is_in_use(const char *path)
{
    return covered_until(path) == INT64_MAX;
}

bool watched_target_covers(const char *path, int64_t modified)
{
    int64_t until = covered_until(path);
    return until >= 0 && (modified <= until || (modified - MAX_SKEW_NANOS <= until && !has_local_clock(path)));
}
