#include "unwatched_stores.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "coverage/coverage_log.h"
#include "python/hook_loader.h"

enum { UUID_DIGITS = 32 };

/* Recognises zarr-python by its temporary files, NAME.UUID.partial, in case it was not imported from a folder. */
static bool is_staged_by_zarr(const char *path)
{
    static const char suffix[] = ".partial";
    size_t length = strlen(path), tail = UUID_DIGITS + strlen(suffix);
    return length > tail && ends_with(path, suffix) && strspn(path + length - tail, "0123456789abcdef") == UUID_DIGITS;
}

void report_rewrite_without_hook(const char *staged)
{
    static atomic_bool noted;
    if ((python_imports_zarr() || (staged && is_staged_by_zarr(staged))) && !atomic_exchange(&noted, true))
        coverage_log_unwatched(environ,
                               "zarr-python updated chunks without the hook that sees races between its threads",
                               "Use a CPython 3 that has ctypes, with zarr 2 or 3 installed in a folder.");
}

void report_unwatched_store(const char *name)
{
    char cause[512];
    struct text text = text_in(cause, sizeof cause);
    text_add(&text, "Zarr data went to a store that cannot be watched (class ");
    text_add(&text, name);
    text_add(&text, ")");
    coverage_log_unwatched(environ, cause,
                           "Write to a folder or a zip file and copy that afterwards, or check the store yourself.");
}
