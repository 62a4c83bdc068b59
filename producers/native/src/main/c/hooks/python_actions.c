/* What the Python hook's notes.py calls, through ctypes. Its paths are absolute, with links resolved. */
#include "common/sys.h"
#include "core/paths.h"
#include "core/process.h"
#include "loader/libc_symbols.h"
#include "zarr/array_actions.h"

EXPORT(void, chunkwatch_note_file, enum data_action action, const char *path, int64_t age)
{
    KEEP_ERRNO;
    if (process_is_ours())
        losses_declare(action, path, 0, age);
}

/* The first `node` bytes of the array's path name a folder that is, or was, a part of its store. */
EXPORT(void, chunkwatch_note_array, enum data_action action, const char *array, int node, int64_t age)
{
    KEEP_ERRNO;
    char *folder BORROWED = process_is_ours() ? path_copy(array, (size_t)node) : NULL;
    char *metadata BORROWED = folder ? path_join(folder, "zarr.json") : NULL;
    size_t root = metadata ? store_locate(metadata).root : 0;
    if (root)
        losses_declare(action, array, root, age);
}
