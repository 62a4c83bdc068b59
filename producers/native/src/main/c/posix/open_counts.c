/*
 * This file is also the example of a module. To write another:
 *
 * 1. Put it in the lowest folder that has all it needs. LayersTest lists what each folder may use.
 * 2. Keep its state in static tables of a fixed size, like `mounts` here. For state of each open file, see
 *    file_index.
 * 3. Declare in its header what hooks are to call, as hooks/open.c calls open_counts_add. Such a function returns
 *    early in a process that is not watched, preserves errno, and gives up if it cannot take its lock.
 * 4. Write journal entries with the journal_ functions, which are generated from Entry.java.
 * 5. Fill in a `struct module` with the events that it needs (core/module.h), as at the end of this file, and add
 *    that to the list in hooks/startup.c.
 */
#include "open_counts.h"

#include "common/journal.h"
#include "common/lock.h"
#include "common/sys.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "core/process.h"
#include "python_imports.h"

#define PERIOD_NANOS (SECOND / 2)

enum { MIN_COUNT = 32, MAX_MOUNTS = 8, MAX_BUSIEST = 5, NAME_BYTES = 512, LOCAL = -1 };

static struct mount {
    char path[NAME_BYTES];
    int64_t count;
    int64_t since;
    struct busy_path {
        uint64_t name;
        uint32_t count;
        char path[NAME_BYTES];
    } busiest[MAX_BUSIEST];
} mounts[MAX_MOUNTS];

/* How often each name was looked up recently. A name that collides with another halves that one's count. */
static struct name_count {
    uint64_t name;
    uint32_t count;
} name_counts[2039];

/* Not the process lock, whose failure counts as a dropped entry. A missed count does not matter. */
static struct lock lock;
static atomic_uint calls;
static int64_t started_at;

static int find_mount(int folder, const char *name, size_t length)
{
    char *relative BORROWED = path_copy(name, length);
    char *path BORROWED = !relative ? NULL : length > 0 ? path_of_file(folder, relative) : path_of_folder(folder);
    if (!path && relative)
        path = path_of_name(folder, name);
    char *mount BORROWED = path && !is_excluded(path) ? shared_mount(path) : NULL;
    if (!mount || strlen(mount) >= NAME_BYTES || !lock_take(&lock))
        return LOCAL;
    int index = 0;
    while (index < MAX_MOUNTS && *mounts[index].path && strcmp(mounts[index].path, mount) != 0)
        index++;
    if (index < MAX_MOUNTS)
        strcpy(mounts[index].path, mount);
    lock_release(&lock);
    return index < MAX_MOUNTS ? index : LOCAL;
}

/* The length of the name's folder. The numbered folders below the "c" of a Zarr array count as part of that. */
static size_t folder_length(const char *name)
{
    const char *base = base_name(name), *numbers = base;
    while (numbers > name && strchr("0123456789/", numbers[-1]))
        numbers--;
    bool in_array = numbers - name >= 2 && numbers < base && memcmp(numbers - 2, "/c/", 3) == 0;
    return (size_t)((in_array ? numbers + 1 : base) - name);
}

/* Cached for each folder. The entry for a relative name lasts one period, as the working folder can change. */
static int mount_of(int folder, const char *name)
{
    static _Atomic uint64_t known[2039];
    size_t length = folder_length(name);
    uint64_t key = hash_bytes(name, length);
    if (*name != '/')
        key = hash_bytes((uint64_t[]){key, (uint64_t)folder, (uint64_t)(monotonic_nanos() / PERIOD_NANOS)}, 24);
    _Atomic uint64_t *slot = &known[key % COUNT(known)];
    uint64_t entry = *slot;
    if (entry >> 8 != key >> 8)
        *slot = entry = key >> 8 << 8 | (uint8_t)find_mount(folder, name, length);
    return (int8_t)entry;
}

static uint32_t count_name(uint64_t name)
{
    struct name_count *slot = &name_counts[name % COUNT(name_counts)];
    if (slot->name != name && slot->count > 1) {
        slot->count /= 2;
        return 1;
    }
    *slot = (struct name_count){name, slot->name == name ? slot->count + 1 : 1};
    return slot->count;
}

/* Counts the name. If it has just become one of the busiest, returns its slot, whose path is still to be set. */
static struct busy_path *update_busiest(struct mount *mount, uint64_t name)
{
    uint32_t count = count_name(name ^ (uint64_t)mount->since);
    struct busy_path *least = mount->busiest;
    for (struct busy_path *busy = mount->busiest; busy < mount->busiest + MAX_BUSIEST; busy++) {
        if (busy->name == name) {
            busy->count++;
            return NULL;
        }
        least = busy->count < least->count ? busy : least;
    }
    if (count <= least->count)
        return NULL;
    least->name = name;
    least->count = count;
    return least;
}

static void report(struct mount *mount, int64_t now)
{
    char *lines BORROWED = path_borrow();
    if (!lines)
        return;
    struct text text = text_in(lines, PATH_MAX);
    for (;;) {
        struct busy_path *most = mount->busiest;
        for (struct busy_path *busy = mount->busiest; busy < mount->busiest + MAX_BUSIEST; busy++)
            most = busy->count > most->count ? busy : most;
        if (most->count == 0)
            break;
        text_add_number(&text, most->count, 10);
        text_add(&text, " ");
        text_add(&text, most->path);
        text_add(&text, "\n");
        most->name = most->count = 0;
    }
    journal_opens_counted(mount->path, mount->count, now - mount->since, lines);
    mount->count = 0;
    mount->since = now;
}

/* Does not resolve links, since that would add to the load on the file system. */
static void set_busy_path(struct busy_path *busy, int folder, const char *name)
{
    struct text text = text_in(busy->path, sizeof busy->path);
    char *base BORROWED = *name == '/' ? NULL : path_of_folder(folder);
    if (base) {
        text_add(&text, base);
        text_add(&text, "/");
    }
    text_add(&text, name);
    char *held BORROWED = NULL;
    const char *outside = host_path(busy->path, &held);
    if (outside && outside != busy->path) {
        text = text_in(busy->path, sizeof busy->path);
        text_add(&text, outside);
    }
    for (char *newline = busy->path; (newline = strchr(newline, '\n'));)
        *newline = '?';
}

void open_counts_add(int folder, const char *name, bool is_folder)
{
    if (!process.watched || !name || !*name || is_part_of_import(name, is_folder) ||
        (calls < MIN_COUNT && calls++ < MIN_COUNT))
        return;
    KEEP_ERRNO;
    int index = mount_of(folder, name);
    if (index == LOCAL || !lock_take(&lock))
        return;
    struct mount *mount = &mounts[index];
    int64_t now = monotonic_nanos();
    /* A burst after a quiet time starts a new period. */
    if (mount->since < started_at || (mount->count < MIN_COUNT && now - mount->since > 4 * PERIOD_NANOS)) {
        mount->since = now;
        mount->count = 0;
        memset(mount->busiest, 0, sizeof mount->busiest);
    }
    mount->count++;
    struct busy_path *busy = update_busiest(mount, hash_string(name));
    if (busy)
        set_busy_path(busy, folder, name);
    if (mount->count >= MIN_COUNT && now - mount->since >= PERIOD_NANOS && process_is_ours())
        report(mount, now);
    lock_release(&lock);
}

static bool start(char *const *arguments)
{
    (void)arguments;
    started_at = monotonic_nanos();
    return true;
}

/* The parent reports its own counts. The lock may have been held by a thread that the child does not have. */
static void reset_in_child(void)
{
    for (struct mount *mount = mounts; mount < mounts + MAX_MOUNTS && *mount->path; mount++) {
        mount->count = 0;
        memset(mount->busiest, 0, sizeof mount->busiest);
    }
    calls = 0;
    started_at = monotonic_nanos();
    lock_release(&lock);
}

/* A few opens are not worth starting a journal for. */
static void report_at_exit(int status, bool flushes_streams)
{
    (void)status, (void)flushes_streams;
    if (!*mounts[0].path || !lock_take(&lock))
        return;
    for (struct mount *mount = mounts; mount < mounts + MAX_MOUNTS; mount++)
        if (mount->count >= (journal_exists() ? 1 : MIN_COUNT))
            report(mount, monotonic_nanos());
    lock_release(&lock);
}

const struct module open_counts_module = {.start = start, .forked = reset_in_child, .exiting = report_at_exit};
