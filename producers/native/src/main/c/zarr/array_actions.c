#include "array_actions.h"

#include <stdatomic.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "formats/signature.h"

/* Old libraries left this flag beside STATUS_WRITING in files that are closed. */
enum { STATUS_CONSISTENT = 2 };

/* Sets of hashes, in which a later member may crowd out an earlier one. */
static _Atomic uint64_t read_versions[251];
static _Atomic uint64_t arrays_with_removed_chunks[61];

#define SLOT(set, hash) (set)[(hash) % COUNT(set)]

/* `place` is zero for a file. */
static void note(enum data_action action, const char *path, struct place place, int64_t bytes, int64_t age)
{
    char *target BORROWED = path_copy(path, place.root ? place.root : strlen(path));
    size_t start = place.root + (place.array > place.root);
    char *array BORROWED = path_copy(path + start, place.array - start);
    char *held BORROWED = NULL;
    const char *outside = target && array ? host_path(target, &held) : NULL;
    if (outside)
        journal_data_noted(action, is_shared(target), outside, array, bytes, age);
}

void losses_source_opened(int fd)
{
    struct stat status;
    if (sys_fstat(fd, &status)) {
        uint64_t version = (uint64_t)version_of(&status);
        SLOT(read_versions, version) = version;
    }
}

static bool was_read(const struct stat *status)
{
    uint64_t version = (uint64_t)version_of(status);
    return SLOT(read_versions, version) == version;
}

static bool is_unclosed(int fd, int64_t length)
{
    unsigned char head[36];
    struct signature signature = signature_in_file(fd, length);
    if (signature.format != FORMAT_HDF5 || sys_pread(fd, head, sizeof head, signature.offset) != sizeof head)
        return false;
    bool is_old_and_closed = head[8] < 2 && head[20] & STATUS_CONSISTENT;
    return superblock_status(head, sizeof head) > 0 && !is_old_and_closed;
}

void losses_file_reopened(int fd, const struct stat *status)
{
    char *path BORROWED = is_unclosed(fd, status->st_size) ? path_of_descriptor(fd) : NULL;
    if (path)
        note(DATA_ACTION_REOPENED_UNCLOSED, path, (struct place){0}, status->st_size, 0);
}

void losses_file_discarded(const char *path, const struct stat *status)
{
    note(DATA_ACTION_DISCARDED, path, (struct place){0}, status->st_size, 0);
    if (was_read(status))
        note(DATA_ACTION_SOURCE_DISCARDED, path, (struct place){0}, 0, 0);
}

static bool is_chunk_name(const char *name)
{
    return is_key_name(name) && !is_metadata_name(name);
}

static bool find_chunk(const char *name, void *found)
{
    return !(*(bool *)found = is_chunk_name(name));
}

static bool holds_chunks(const char *path, size_t length)
{
    char *array BORROWED = path_copy(path, length);
    int folder = array ? sys_open(AT_FDCWD, array, O_RDONLY | O_DIRECTORY) : -1;
    bool found = false;
    if (folder >= 0) {
        each_name(folder, find_chunk, &found);
        sys_close(folder);
    }
    return found;
}

/* An array is discarded when its metadata goes. Its chunks may be deleted before that, or after. */
void losses_key_removed(const char *path, struct place place, const struct stat *status)
{
    const char *name = base_name(path);
    uint64_t array = hash_bytes(path, place.array);
    if (!is_metadata_name(name)) {
        if (store_locate(path).array == place.array)
            SLOT(arrays_with_removed_chunks, array) = array;
        return;
    }
    if (was_read(status))
        note(DATA_ACTION_SOURCE_DISCARDED, path, place, 0, 0);
    if (strcmp(name, "zarr.json") != 0 && strcmp(name, ".zarray") != 0)
        return;
    bool had_chunks = atomic_compare_exchange_strong(&SLOT(arrays_with_removed_chunks, array), &array, 0);
    if (had_chunks || holds_chunks(path, place.array))
        note(DATA_ACTION_DISCARDED, path, place, 0, 0);
}

void losses_removal_missed(int folder, const char *name)
{
    char *path BORROWED = is_chunk_name(base_name(name)) ? path_of_name(folder, name) : NULL;
    struct place place = path ? store_locate(path) : (struct place){0};
    if (place.root)
        note(DATA_ACTION_FILL_WRITTEN, path, place, 0, 0);
}

void losses_declare(enum data_action action, const char *path, size_t root, int64_t age)
{
    note(action, path, (struct place){root, root ? strlen(path) : 0}, 0, age);
}
