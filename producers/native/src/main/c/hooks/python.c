/* The functions that the Python package chunkwatch_hook calls through ctypes. */
#include "common/sys.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/process.h"
#include "loader/libc_symbols.h"
#include "posix/descriptors.h"
#include "zarr/chunk_reads.h"
#include "zarr/declared_writes.h"
#include "zarr/stores.h"
#include "zarr/unwatched_stores.h"

EXPORT(void, chunkwatch_expect_declarations, void)
{
    chunk_reads_expect_declarations();
}

EXPORT(void, chunkwatch_thread_is, enum rewriting_stage stage)
{
    KEEP_ERRNO;
    declare_thread_stage(stage);
}

EXPORT(void, chunkwatch_has_read, const char *key, int64_t from)
{
    KEEP_ERRNO;
    declare_zarr_read(key, from);
}

EXPORT(void, chunkwatch_hook_reads, int change)
{
    KEEP_ERRNO;
    declare_hook_reading(change);
}

EXPORT(int, chunkwatch_write_begins, const char *key)
{
    KEEP_ERRNO;
    return declared_write_begin(key);
}

EXPORT(int, chunkwatch_write_ends, int ticket)
{
    KEEP_ERRNO;
    return declared_write_end(ticket);
}

/* A ZipStore has written an entry through this descriptor. Returns whether its file is a target. */
EXPORT(int, chunkwatch_zip_written, int fd)
{
    KEEP_ERRNO;
    if (!descriptor_for_writing(fd))
        return false;
    struct file *file = descriptor_file(fd);
    if (!file)
        file = descriptor_recognise(fd, (struct signature){FORMAT_ZIP, 0});
    if (!file || file->kind != FILE_TARGET)
        return false;
    file->target.zip_lacks_directory = true;
    return target_handle(file) != 0 || file->target.excluded;
}

EXPORT(void, chunkwatch_store_unseen, const char *name)
{
    KEEP_ERRNO;
    report_unwatched_store(name);
}

EXPORT(void, chunkwatch_rewrites, const char *name, int64_t from, int64_t to, int rewriting)
{
    KEEP_ERRNO;
    if (!process_is_ours())
        return;
    /* Reads are known by their real paths, so a name that matches one as it stands needs no resolving. */
    char *working BORROWED = *name == '/' ? NULL : path_of_folder(AT_FDCWD);
    char *joined BORROWED = working ? path_join(working, name) : NULL;
    if (declare_rewrite(joined ? joined : name, from, to, rewriting))
        return;
    char *path BORROWED = path_of_name(AT_FDCWD, name);
    if (path)
        declare_rewrite(path, from, to, rewriting);
}

EXPORT(void, chunkwatch_undecodable, const char *name, int64_t from, int64_t to, const char *codec, const char *detail)
{
    KEEP_ERRNO;
    char *path BORROWED = process_is_ours() ? path_of_name(AT_FDCWD, name) : NULL;
    if (path)
        declare_undecodable(path, from, to, codec, detail);
}

/* The paths of these two are absolute, with links resolved. */
EXPORT(void, chunkwatch_note_file, enum data_action action, const char *path, int64_t age)
{
    KEEP_ERRNO;
    if (process_is_ours())
        data_action_on_file(action, path, age);
}

/* The first `node` bytes of the array's path name a folder that is, or was, a part of its store. */
EXPORT(void, chunkwatch_note_array, enum data_action action, const char *array, int node, int64_t age)
{
    KEEP_ERRNO;
    char *folder BORROWED = process_is_ours() ? path_copy(array, (size_t)node) : NULL;
    char *metadata BORROWED = folder ? path_join(folder, "zarr.json") : NULL;
    size_t root = metadata ? store_locate(metadata).root : 0;
    if (root)
        data_action_on_array(action, array, root, strlen(array), age);
}
