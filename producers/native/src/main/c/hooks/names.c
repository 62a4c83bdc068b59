/* Hooks for the calls that remove, rename, link or truncate by name, and for mkdir. */
#include "common/sys.h"
#include "loader/libc_symbols.h"
#include "posix/moves.h"
#include "posix/name_calls.h"
#include "posix/write_failures.h"

#define FOLLOW_REMOVAL(folder, text, only_folder, call) \
    struct dir_entry name;                              \
    removal_begin(&name, folder, text, only_folder);    \
    int result = call;                                  \
    removal_end(&name, result != 0);                    \
    return result

HOOK(int, unlink, const char *path)
{
    FOLLOW_REMOVAL(AT_FDCWD, path, false, NEXT(unlink)(path));
}

HOOK(int, unlinkat, int folder, const char *path, int flags)
{
    FOLLOW_REMOVAL(folder, path, flags & AT_REMOVEDIR, NEXT(unlinkat)(folder, path, flags));
}

HOOK(int, remove, const char *path)
{
    FOLLOW_REMOVAL(AT_FDCWD, path, false, NEXT(remove)(path));
}

HOOK(int, rmdir, const char *path)
{
    FOLLOW_REMOVAL(AT_FDCWD, path, true, NEXT(rmdir)(path));
}

#define FOLLOW_MOVE(kind, from_folder, to_folder, call)  \
    struct move move;                                    \
    move_begin(&move, from_folder, from, to_folder, to); \
    int result = call;                                   \
    move_end(&move, kind, result != 0);                  \
    return result

HOOK(int, rename, const char *from, const char *to)
{
    FOLLOW_MOVE(MOVE_RENAME, AT_FDCWD, AT_FDCWD, NEXT(rename)(from, to));
}

HOOK(int, renameat, int from_folder, const char *from, int to_folder, const char *to)
{
    FOLLOW_MOVE(MOVE_RENAME, from_folder, to_folder, NEXT(renameat)(from_folder, from, to_folder, to));
}

HOOK(int, renameat2, int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    enum { EXCHANGES = 2 }; /* RENAME_EXCHANGE */
    FOLLOW_MOVE(flags & EXCHANGES ? MOVE_EXCHANGE : MOVE_RENAME, from_folder, to_folder,
                NEXT(renameat2)(from_folder, from, to_folder, to, flags));
}

/* zarr-python 3 links a temporary file into place when it must not replace anything. */
HOOK(int, link, const char *from, const char *to)
{
    FOLLOW_MOVE(MOVE_LINK, AT_FDCWD, AT_FDCWD, NEXT(link)(from, to));
}

HOOK(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    FOLLOW_MOVE(MOVE_LINK, from_folder, to_folder, NEXT(linkat)(from_folder, from, to_folder, to, flags));
}

#define TRUNCATE_HOOK(function)                         \
    HOOK(int, function, const char *path, off_t length) \
    {                                                   \
        struct dir_entry name;                          \
        truncation_begin(&name, path);                  \
        int result = NEXT(function)(path, length);      \
        truncation_end(&name, length, result != 0);     \
        return result;                                  \
    }

TRUNCATE_HOOK(truncate)
TRUNCATE_HOOK(truncate64)

static int made_folder(int folder, const char *path, int result)
{
    if (result != 0)
        failed_on_name("mkdir", folder, path, false);
    return result;
}

HOOK(int, mkdir, const char *path, mode_t mode)
{
    return made_folder(AT_FDCWD, path, NEXT(mkdir)(path, mode));
}

HOOK(int, mkdirat, int folder, const char *path, mode_t mode)
{
    return made_folder(folder, path, NEXT(mkdirat)(folder, path, mode));
}
