#include "stores.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "node_cache.h"

/* Folders whose metadata this process has deleted. Deleting goes depth first, so there are few. */
static _Atomic uint64_t being_deleted[128];

static _Atomic uint64_t *find_being_deleted(uint64_t folder)
{
    for (size_t i = 0; i < COUNT(being_deleted); i++)
        if (being_deleted[i] == folder)
            return &being_deleted[i];
    return NULL;
}

static void forget_being_deleted(const char *path, size_t length)
{
    _Atomic uint64_t *slot = find_being_deleted(hash_bytes(path, length));
    if (slot)
        *slot = 0;
}

static bool is_or_was_node(const char *path, size_t length)
{
    return find_being_deleted(hash_bytes(path, length)) || is_node(path, length);
}

static struct store_location location_of_node(const char *path, size_t folder, node_test test)
{
    struct store_location location = {folder, folder};
    while ((folder = path_folder_length(path, folder)) > 0 && test(path, folder))
        location.root = folder;
    return location;
}

struct store_location store_locate(const char *path)
{
    size_t node = is_metadata_name(base_name(path)) ? path_folder_length(path, strlen(path)) : node_of_chunk(path);
    return location_of_node(path, node, is_node);
}

struct store_location store_locate_for_removal(const char *path)
{
    return location_of_node(path, node_above(path, is_or_was_node), is_or_was_node);
}

bool store_has_metadata(const char *path, size_t length)
{
    return is_node_now(path, length);
}

bool store_root_exists(const char *path, struct store_location location)
{
    return is_node(path, location.root);
}

/* The stores that this process has opened. When it is full the oldest is evicted, and opened again if needed. */
static struct store {
    uint64_t root;
    unsigned epoch;
    int handle;
    bool writes;
} stores[1024];
static size_t stores_made;

/* The paths of the latest few. A store that is being created may turn out to be part of a larger one. */
static char recent_roots[8][PATH_MAX];

static struct store *find_store(uint64_t root)
{
    for (size_t i = 0; i < stores_made && i < COUNT(stores); i++)
        if (stores[i].root == root && stores[i].epoch == process.epoch)
            return &stores[i];
    return NULL;
}

static int known_handle(uint64_t root, enum access access)
{
    const struct store *store = find_store(root);
    /* Creating a store needs a new handle: the old one was deleted, perhaps by another process. */
    return store && access != ACCESS_CREATE && (store->writes || access == ACCESS_READ) ? store->handle : 0;
}

static int open_store(const char *root, enum access access, bool shared)
{
    int handle = process_new_handle();
    if (!report_opened(handle, FORMAT_ZARR, access, shared, false, root))
        return 0;
    struct store *store = find_store(hash_string(root));
    if (!store) {
        strcpy(recent_roots[stores_made % COUNT(recent_roots)], root);
        store = &stores[stores_made++ % COUNT(stores)];
    }
    *store = (struct store){hash_string(root), process.epoch, handle, access != ACCESS_READ};
    return handle;
}

/* Returns whether this process had it open. */
static bool forget(const char *path, size_t length)
{
    struct store *store = find_store(hash_bytes(path, length));
    if (store)
        store->root = 0;
    return store != NULL;
}

/*
 * Reports the recent stores directly in this folder as removed, since they have become part of its store. Libraries
 * write the metadata of a new array and of the groups above it in any order.
 */
static void merge_stores_below(const char *path, size_t folder)
{
    for (size_t i = 0; i < COUNT(recent_roots) && process_lock(); i++) {
        const char *recent = recent_roots[i];
        size_t length = strlen(recent);
        bool inside = path_folder_length(recent, length) == folder && strncmp(recent, path, folder) == 0;
        char *root BORROWED = inside && forget(recent, length) ? path_copy(recent, length) : NULL;
        process_unlock();
        if (root)
            report_removed(root);
    }
}

bool store_is_excluded(const char *path, struct store_location location, enum access access)
{
    char *root BORROWED = is_excluded(path) ? path_copy(path, location.root) : NULL;
    return root && (access == ACCESS_READ ? is_excluded(root) : is_excluded_output(root));
}

int store_handle(const char *path, struct store_location location, enum access access)
{
    if (store_is_excluded(path, location, access))
        return 0;
    uint64_t hash = hash_bytes(path, location.root);
    if (!process_lock())
        return 0;
    int handle = known_handle(hash, access);
    process_unlock();
    char *root BORROWED = handle ? NULL : path_copy(path, location.root);
    if (!root)
        return handle;
    bool shared = is_shared(root);
    if (!process_lock())
        return 0;
    if (!(handle = known_handle(hash, access)))
        handle = open_store(root, access, shared);
    process_unlock();

    /* Another thread may have made the folder above a group since `location` was found. */
    size_t above = path_folder_length(path, location.root);
    if (above == 0 || !is_node(path, above))
        return handle;
    merge_stores_below(path, above);
    return 0;
}

void store_folders_changed(void)
{
    nodes_may_be_gone();
    nodes_may_be_new();
}

void store_moved(const char *from, const char *to)
{
    store_folders_changed();
    if (!process_lock())
        return;
    forget(to, strlen(to));
    struct store *store = find_store(hash_string(from));
    if (store)
        store->root = hash_string(to);
    process_unlock();
}

void store_forget(const char *path, size_t length)
{
    store_folders_changed();
    if (process_lock()) {
        forget(path, length);
        process_unlock();
    }
}

void store_metadata_read(void)
{
    nodes_may_be_new();
}

void store_metadata_written(const char *path)
{
    size_t folder = path_folder_length(path, strlen(path));
    nodes_may_be_new();
    forget_being_deleted(path, folder);
    if (is_node(path, folder))
        merge_stores_below(path, folder);
}

void store_metadata_removed(const char *path)
{
    static atomic_size_t evictions;
    uint64_t folder = hash_bytes(path, path_folder_length(path, strlen(path)));
    if (!find_being_deleted(folder)) {
        _Atomic uint64_t *free = find_being_deleted(0);
        *(free ? free : &being_deleted[evictions++ % COUNT(being_deleted)]) = folder;
    }
    nodes_may_be_gone();
}

bool store_is_being_deleted(void)
{
    for (size_t i = 0; i < COUNT(being_deleted); i++)
        if (being_deleted[i])
            return true;
    return false;
}

void store_folder_removed(const char *path)
{
    forget_being_deleted(path, strlen(path));
}
