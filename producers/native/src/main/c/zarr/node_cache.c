#include "node_cache.h"

#include <stdatomic.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "formats/zarr_keys.h"

/* What is known of a folder. A ZARR_2_ARRAY is a node too; the metadata's name does not tell a Zarr 3 array. */
enum fact { NO_NODE, NODE, ZARR_2_ARRAY, HOLDS_CHUNKS };

/*
 * A key is a hash of the subject, the fact, the current second and a count of the changes that could affect the fact,
 * so stale entries are never found again.
 */
static struct bucket {
    _Atomic uint64_t keys[7], stored;
} cache[251];
static _Atomic uint64_t additions, removals;

static bool holds(uint64_t key)
{
    const struct bucket *bucket = &cache[key % COUNT(cache)];
    for (size_t i = 0; i < COUNT(bucket->keys); i++)
        if (bucket->keys[i] == key)
            return true;
    return false;
}

static void store(uint64_t key)
{
    struct bucket *bucket = &cache[key % COUNT(cache)];
    bucket->keys[bucket->stored++ % COUNT(bucket->keys)] = key;
}

static uint64_t key_of(uint64_t subject, enum fact fact)
{
    uint64_t parts[] = {subject, fact, fact == NO_NODE || fact == HOLDS_CHUNKS ? additions : 0,
                        fact == NO_NODE ? 0 : removals, (uint64_t)(monotonic_nanos() / SECOND)};
    return hash_bytes(parts, sizeof parts);
}

static enum fact look_up(const char *path, size_t length)
{
    char *folder BORROWED = path_copy(path, length);
    for (size_t i = 0; folder && i < COUNT(NODE_METADATA); i++) {
        char *metadata BORROWED = path_join(folder, NODE_METADATA[i]);
        if (metadata && sys_exists(metadata))
            return strcmp(NODE_METADATA[i], ".zarray") == 0 ? ZARR_2_ARRAY : NODE;
    }
    return NO_NODE;
}

static enum fact cached(const char *path, size_t length)
{
    uint64_t folder = hash_bytes(path, length), keys[HOLDS_CHUNKS];
    for (enum fact fact = NO_NODE; fact < HOLDS_CHUNKS; fact++)
        if (holds(keys[fact] = key_of(folder, fact)))
            return fact;
    enum fact fact = look_up(path, length);
    store(keys[fact]);
    return fact;
}

bool is_node(const char *path, size_t folder)
{
    return cached(path, folder) != NO_NODE;
}

bool is_node_now(const char *path, size_t folder)
{
    return look_up(path, folder) != NO_NODE;
}

size_t node_above(const char *path, node_test test)
{
    size_t folder = path_folder_length(path, strlen(path));
    while (folder > 0 && !test(path, folder)) {
        size_t above = path_folder_length(path, folder);
        folder = is_chunk_part(path + above + 1) ? above : 0;
    }
    return folder;
}

/* Stands for the files that lie as far below this folder as the path does, with "c" as the first part or not. */
static uint64_t chunks_like(const char *path, size_t folder)
{
    uint64_t parts[] = {hash_bytes(path, folder), starts_with(path + folder, "/c/"), 0};
    for (const char *at = path + folder; *at; at++)
        parts[2] += *at == '/';
    return hash_bytes(parts, sizeof parts);
}

static size_t known_array(const char *path)
{
    for (size_t folder = path_folder_length(path, strlen(path)); folder > 0;) {
        size_t above = path_folder_length(path, folder);
        if (!is_chunk_part(path + above + 1))
            break;
        if (holds(key_of(chunks_like(path, above), HOLDS_CHUNKS)))
            return above;
        folder = path[above + 1] == 'c' ? 0 : above;
    }
    return 0;
}

/* The members of a group may have numbers for names too, so only Zarr 2's metadata or a folder "c" shows an array. */
size_t node_of_chunk(const char *path)
{
    size_t node = known_array(path);
    if (node)
        return node;
    uint64_t changes = additions + removals;
    node = node_above(path, is_node);
    bool is_nested = node && strchr(path + node + 1, '/');
    if (is_nested && (starts_with(path + node, "/c/") || cached(path, node) == ZARR_2_ARRAY)) {
        uint64_t key = key_of(chunks_like(path, node), HOLDS_CHUNKS);
        if (changes == additions + removals)
            store(key);
    }
    return node;
}

void nodes_may_be_new(void)
{
    additions++;
}

void nodes_may_be_gone(void)
{
    removals++;
}
