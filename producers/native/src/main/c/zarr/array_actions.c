#include "array_actions.h"

#include <stdatomic.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/data_actions.h"
#include "core/paths.h"

/* A set of hashes of arrays' paths. A later member may evict an earlier one. */
static _Atomic uint64_t *removed_chunks_slot(uint64_t array)
{
    static _Atomic uint64_t arrays[61];
    return &arrays[array % COUNT(arrays)];
}

static void report(enum data_action action, const char *path, struct store_location location)
{
    data_action_on_array(action, path, location.root, location.array, 0);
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

/* An array counts as discarded when its metadata is deleted. Its chunks may be deleted before or after that. */
void array_key_removed(const char *path, struct store_location location, const struct stat *status)
{
    const char *name = base_name(path);
    uint64_t array = hash_bytes(path, location.array);
    if (!is_metadata_name(name)) {
        if (store_locate(path).array == location.array)
            *removed_chunks_slot(array) = array;
        return;
    }
    if (data_was_read(status))
        report(DATA_ACTION_SOURCE_DISCARDED, path, location);
    if (strcmp(name, "zarr.json") != 0 && strcmp(name, ".zarray") != 0)
        return;
    bool had_chunks = atomic_compare_exchange_strong(removed_chunks_slot(array), &array, 0);
    if (had_chunks || holds_chunks(path, location.array))
        report(DATA_ACTION_DISCARDED, path, location);
}

void array_absent_key_removed(int folder, const char *name)
{
    char *path BORROWED = is_chunk_name(base_name(name)) ? path_of_name(folder, name) : NULL;
    struct store_location location = path ? store_locate(path) : (struct store_location){0};
    if (!location.root)
        return;
    report(DATA_ACTION_FILL_WRITTEN, path, location);
    data_action_on_array(DATA_ACTION_CHUNK_FILLED, path, location.root, strlen(path), 0);
}
