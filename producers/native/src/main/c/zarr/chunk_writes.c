#include "chunk_writes.h"

#include "array_actions.h"
#include "chunk_reads.h"
#include "common/crc32c.h"
#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "core/targets.h"
#include "declared_writes.h"
#include "temporary_files.h"
#include "unwatched_stores.h"

/* The first write to an empty temporary file is taken to be at 0. The file's length then shows whether it was. */
enum first_write { FIRST_WRITE_SETTLED, FIRST_WRITE_AWAITED, FIRST_WRITE_ASSUMED };

/* In place of the inode of a temporary file, which its random name identifies. */
enum { UNKNOWN_INODE = 0 };

/* What is known of each open file of a store, by file_index. */
static struct chunk {
    char *path; /* borrowed */
    int64_t replaced;
    struct basis basis;
    int64_t length; /* the digest covers this much from the start */
    uint32_t digest;
    atomic_bool digesting; /* held by the thread that is using `length` and `digest` */
    _Atomic enum first_write first_write;
} chunks[MAX_OPEN_FILES];

static struct chunk *chunk_of(const struct file *file)
{
    return &chunks[file_index(file)];
}

/* The digests of temporary files that are closed and wait for their rename. */
static struct staged {
    uint64_t identity;
    uint32_t digest;
    bool digested;
} staged[256];
static size_t staged_count;

struct replacement chunk_replacement(int folder, const char *name, const struct stat *old)
{
    if (old || !is_metadata_name(base_name(name)))
        return (struct replacement){old ? file_version(old) : ENTRY_ABSENT, false};
    char *path BORROWED = path_of_name(folder, name);
    bool is_first = path && !store_has_metadata(path, path_folder_length(path, strlen(path)));
    return (struct replacement){ENTRY_ABSENT, is_first};
}

/* Returns the store's handle, or 0. Locates the store again after a failure, as a new store's root may move up. */
static int handle_for_writing(const char *path, struct store_location *location, bool begins_store)
{
    int handle = 0;
    for (size_t tried = 0; !handle && (*location = store_locate(path)).root != tried && location->root;
         tried = location->root) {
        bool creates = begins_store && location->root == location->array;
        handle = store_handle(path, *location, creates ? ACCESS_CREATE : ACCESS_UPDATE);
    }
    return handle;
}

/* The first metadata of a store is staged in a folder that does not look like a store yet. */
static bool may_become_metadata(const char *name)
{
    return starts_with(name, ".z") || (starts_with(name, "zarr.") && !ends_with(name, ".zip"));
}

/* The basis of the write to `path`. `staged` is its temporary file, or NULL. */
static struct basis basis_of_write(const char *path, struct store_location location, const char *staged)
{
    const char *key = path + location.array + 1;
    /* No guess for TensorStore (".__lock"): it checks under a lock that what it read is current, or reads again. */
    if (declared_write_match(key, strlen(key)) || (staged && ends_with(staged, ".__lock")))
        return chunk_read_take_basis(path, location, BASIS_DECLARED);
    if (chunk_read_is_undeclared(path) && !store_is_excluded(path, location, ACCESS_READ))
        report_rewrite_without_hook(staged);
    return chunk_read_take_basis(path, location, BASIS_LIKELY);
}

static void begin_in_place(struct file *file, struct replacement replacement)
{
    const char *path = chunk_of(file)->path;
    if (is_metadata_name(base_name(path)))
        store_metadata_written(path);
    struct store_location location;
    int handle = handle_for_writing(path, &location, replacement.begins_store);
    chunk_of(file)->replaced = replacement.version;
    chunk_of(file)->basis = basis_of_write(path, location, NULL);
    if (handle && journal_chunk_opened(handle, path + location.root + 1))
        file->epoch = process.epoch;
}

bool chunk_may_be_at(int fd)
{
    char *path BORROWED = path_of_descriptor(fd);
    return !path || store_locate(path).root || may_become_metadata(base_name(path));
}

struct file *chunk_open(int fd, const struct stat *status, struct replacement replacement)
{
    /* Without a path it is not known whether this is a chunk, so that counts as a dropped entry. */
    char *path = path_or_count_drop(path_of_descriptor(fd));
    struct store_location location = path ? store_locate(path) : (struct store_location){0};
    bool matters = path && (location.root || may_become_metadata(base_name(path)));
    struct file *file = matters ? file_new(fd, status) : NULL;
    if (!file) {
        path_return(&path);
        return NULL;
    }
    *chunk_of(file) = (struct chunk){.path = path};
    file->opaque = !process.digests || store_is_excluded(path, location, ACCESS_READ);
    bool in_place = is_key_name(base_name(path));
    if (in_place)
        begin_in_place(file, replacement);
    else if (status->st_size == 0)
        chunk_of(file)->first_write = FIRST_WRITE_AWAITED;
    file->kind = in_place ? FILE_CHUNK : FILE_STAGED;
    return file;
}

struct file *chunk_open_temporary(int fd)
{
    struct stat status = {.st_ino = UNKNOWN_INODE};
    struct file *file = chunk_open(fd, &status, (struct replacement){ENTRY_ABSENT, false});
    if (file)
        temporary_file_opened(chunk_of(file)->path);
    return file;
}

char *chunk_temporary_path(const struct file *file)
{
    const char *path = file && file->kind == FILE_STAGED && file->inode == UNKNOWN_INODE ? chunk_of(file)->path : NULL;
    return path ? path_copy(path, strlen(path)) : NULL;
}

bool chunk_change_begins(struct file *file, int fd, bool at_position)
{
    struct chunk *chunk = chunk_of(file);
    enum first_write before = atomic_exchange(&chunk->first_write, FIRST_WRITE_SETTLED);
    if (before == FIRST_WRITE_AWAITED && at_position) {
        chunk->first_write = FIRST_WRITE_ASSUMED;
        return true;
    }
    KEEP_ERRNO;
    struct stat status;
    if (before == FIRST_WRITE_ASSUMED && (!sys_fstat(fd, &status) || status.st_size != chunk->length))
        file->opaque = true;
    return false;
}

void chunk_wrote(struct file *file, int64_t offset, const void *bytes, size_t length)
{
    struct chunk *chunk = chunk_of(file);
    if (file->opaque || atomic_exchange(&chunk->digesting, true) || offset != chunk->length) {
        file->opaque = true;
        return;
    }
    chunk->digest = crc32c(chunk->digest, bytes, length);
    chunk->length += (int64_t)length;
    chunk->digesting = false;
}

void chunk_resized(struct file *file, int64_t length)
{
    if (length < chunk_of(file)->length)
        file->opaque = true;
}

static bool digest_covers(const struct file *file, const struct stat *status)
{
    return !file->opaque && file->inode == status->st_ino && chunk_of(file)->length == status->st_size;
}

/* Identifies a temporary file by its path and length too, as inodes are reused at once. */
static uint64_t staged_identity(const char *path, ino_t inode, int64_t length)
{
    uint64_t parts[] = {hash_string(path), inode, (uint64_t)length};
    return hash_bytes(parts, sizeof parts);
}

static void stage(const struct file *file)
{
    uint64_t identity = staged_identity(chunk_of(file)->path, file->inode, chunk_of(file)->length);
    if (process_lock()) {
        staged[staged_count++ % COUNT(staged)] = (struct staged){identity, chunk_of(file)->digest, !file->opaque};
        process_unlock();
    }
}

/* The digest so far of a temporary file that is still open. Another thread may be writing or closing it. */
static struct staged digest_of_open(struct file *file, const struct stat *status)
{
    struct staged found = {0};
    if (!file_retain(file))
        return found;
    struct chunk *chunk = chunk_of(file);
    if (file->kind == FILE_STAGED && !atomic_exchange(&chunk->digesting, true)) {
        found = (struct staged){0, chunk->digest, digest_covers(file, status)};
        chunk->digesting = false;
    }
    release_file(file, CLOSE_EXPLICIT);
    return found;
}

static struct staged unstage(const char *path, const struct stat *status)
{
    /* The file may still be open: TensorStore renames before it closes, to keep its lock. */
    struct file *open = file_find(status, FILE_STAGED);
    if (open)
        return digest_of_open(open, status);
    struct staged found = {0};
    uint64_t identity = staged_identity(path, status->st_ino, status->st_size);
    uint64_t by_name = staged_identity(path, UNKNOWN_INODE, status->st_size);
    if (!process_lock())
        return found;
    for (size_t age = 1; age <= COUNT(staged) && !found.identity; age++) {
        struct staged *candidate = &staged[(staged_count - age) % COUNT(staged)];
        if (candidate->identity == identity || candidate->identity == by_name) {
            found = *candidate;
            candidate->identity = 0;
        }
    }
    process_unlock();
    return found;
}

void chunk_close(struct file *file)
{
    const struct chunk *chunk = chunk_of(file);
    if (file->kind == FILE_STAGED)
        stage(file);
    if (file->kind != FILE_CHUNK || atomic_exchange(&file->epoch, 0) != process.epoch)
        return;
    struct store_location location;
    struct stat status = {0};
    bool exists = sys_stat(AT_FDCWD, chunk->path, &status, 0);
    bool digested = exists && digest_covers(file, &status);
    int handle = handle_for_writing(chunk->path, &location, false);
    if (!handle)
        return;
    const char *key = chunk->path + location.root + 1;
    journal_chunk_written(handle, key, status.st_size, digested ? (int32_t)chunk->digest : 0, digested, true,
                          chunk->basis.version, chunk->replaced, exists ? file_version(&status) : ENTRY_ABSENT,
                          (int32_t)chunk->basis.digest, chunk->basis.digested);
    if (!exists)
        journal_chunk_removed(handle, key, ENTRY_NO_VERSION, ENTRY_ABSENT);
}

void chunk_renamed_into_place(const char *from, const char *to, const struct stat *status,
                              struct replacement replacement)
{
    if (is_metadata_name(base_name(to)))
        store_metadata_written(to);
    struct store_location location;
    int handle = handle_for_writing(to, &location, replacement.begins_store);
    if (!handle && !store_is_excluded(to, location, ACCESS_READ))
        return;
    /* Also in an excluded store, or the Python hook would conclude that its write went to no file. */
    struct basis basis = basis_of_write(to, location, from);
    if (!handle)
        return;
    struct staged content = unstage(from, status);
    journal_chunk_written(handle, to + location.root + 1, status->st_size,
                          content.digested ? (int32_t)content.digest : 0, content.digested, false, basis.version,
                          replacement.version, file_version(status), (int32_t)basis.digest, basis.digested);
}

/*
 * A Zarr library deletes a chunk to write the fill value. A chunk that a Python script deletes by itself is lost
 * instead. That deletion is not journalled, so the chunk's digest stays and a check finds it missing.
 */
static bool is_deleted_by_script(const char *path, struct store_location location)
{
    const char *key = path + location.array + 1;
    return thread_runs_python_script() && !declared_write_match(key, strlen(key));
}

void chunk_removed(const char *path, struct store_location location, const struct stat *status)
{
    bool is_metadata = is_metadata_name(base_name(path));
    array_key_removed(path, location, status);
    if (is_metadata)
        store_metadata_removed(path);
    char *key BORROWED = S_ISDIR(status->st_mode) ? path_join(path + location.root + 1, "") : NULL;
    if (store_root_exists(path, location)) {
        int handle = store_handle(path, location, ACCESS_UPDATE);
        if ((is_metadata || key || !is_deleted_by_script(path, location)) && handle)
            journal_chunk_removed(handle, key ? key : path + location.root + 1,
                                  chunk_read_take_basis(path, location, BASIS_DECLARED).version,
                                  key ? ENTRY_NO_VERSION : file_version(status));
    } else if (is_node_metadata_name(path + location.root + 1)) {
        /* The store counts as removed once its root metadata is gone, whatever else is left to delete. */
        char *root BORROWED = path_copy(path, location.root);
        store_forget(path, location.root);
        if (root)
            report_store_removed(root);
    }
}

static void end_and_free(struct file *file)
{
    if (file->kind == FILE_TARGET)
        return;
    chunk_close(file);
    path_return(&chunk_of(file)->path);
}

const struct module chunk_writes_module = {.file_released = end_and_free};
