/* What chunkwatch_hook.py calls, through ctypes, to say what only zarr-python knows. */
#include "capture/next.h"
#include "capture/paths.h"
#include "capture/process.h"
#include "capture/reads.h"
#include "common/sys.h"

EXPORT(void, chunkwatch_expect_declarations, void)
{
    reads_expect_declarations();
}

EXPORT(void, chunkwatch_thread_is, enum rewriting_stage stage)
{
    KEEP_ERRNO;
    reads_declare_thread(stage);
}

EXPORT(void, chunkwatch_rewrites, const char *name, int64_t from, int64_t to, int rewriting)
{
    KEEP_ERRNO;
    char *path BORROWED = process_is_ours() ? path_of_name(AT_FDCWD, name) : NULL;
    if (path)
        reads_declare(path, from, to, rewriting);
}

EXPORT(void, chunkwatch_undecodable, const char *name, int64_t from, int64_t to, const char *codec, const char *detail)
{
    KEEP_ERRNO;
    char *path BORROWED = process_is_ours() ? path_of_name(AT_FDCWD, name) : NULL;
    if (path)
        reads_declare_undecodable(path, from, to, codec, detail);
}
