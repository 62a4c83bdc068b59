/* Hooks for the calls that open, duplicate, lock and close descriptors, and for stat. */
#include <stdarg.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/process.h"
#include "guard/overwrites.h"
#include "loader/libc_symbols.h"
#include "posix/descriptors.h"
#include "posix/open_calls.h"
#include "posix/open_counts.h"
#include "posix/signature_probe.h"
#include "zarr/chunk_reads.h"

#define FOLLOW_OPEN(folder, name, flags, call)                       \
    struct open_call opening = open_call_begin(folder, name, flags); \
    int fd = call;                                                   \
    while (fd < 0 && overwrites_open_failed())                       \
        fd = call;                                                   \
    open_call_end(&opening, fd);                                     \
    return fd

/* If the argument was not passed this reads garbage, which the real function ignores. */
#define TAKE_OPTIONAL(type, variable, last)  \
    va_list arguments;                       \
    va_start(arguments, last);               \
    type variable = va_arg(arguments, type); \
    va_end(arguments)

#define OPEN_HOOKS(suffix)                                                                 \
    HOOK(int, open##suffix, const char *name, int flags, ...)                              \
    {                                                                                      \
        TAKE_OPTIONAL(mode_t, mode, flags);                                                \
        FOLLOW_OPEN(AT_FDCWD, name, flags, NEXT(open##suffix)(name, flags, mode));         \
    }                                                                                      \
    HOOK(int, openat##suffix, int folder, const char *name, int flags, ...)                \
    {                                                                                      \
        TAKE_OPTIONAL(mode_t, mode, flags);                                                \
        FOLLOW_OPEN(folder, name, flags, NEXT(openat##suffix)(folder, name, flags, mode)); \
    }                                                                                      \
    HOOK(int, __open##suffix##_2, const char *name, int flags)                             \
    {                                                                                      \
        FOLLOW_OPEN(AT_FDCWD, name, flags, NEXT(__open##suffix##_2)(name, flags));         \
    }                                                                                      \
    HOOK(int, __openat##suffix##_2, int folder, const char *name, int flags)               \
    {                                                                                      \
        FOLLOW_OPEN(folder, name, flags, NEXT(__openat##suffix##_2)(folder, name, flags)); \
    }                                                                                      \
    HOOK(int, creat##suffix, const char *name, mode_t mode)                                \
    {                                                                                      \
        int flags = O_WRONLY | O_CREAT | O_TRUNC;                                          \
        FOLLOW_OPEN(AT_FDCWD, name, flags, NEXT(creat##suffix)(name, mode));               \
    }

OPEN_HOOKS()
OPEN_HOOKS(64)

HOOK(int, close, int fd)
{
    struct close_call closing = close_call_begin(fd);
    int result = NEXT(close)(fd);
    close_call_end(closing, "close", result != 0);
    return result;
}

HOOK(int, close_range, unsigned first, unsigned last, int flags)
{
    enum { ONLY_AT_EXEC = 4 }; /* CLOSE_RANGE_CLOEXEC */
    int result = NEXT(close_range)(first, last, flags);
    if (result == 0 && !(flags & ONLY_AT_EXEC))
        descriptors_closed_implicitly(first, last);
    return result;
}

HOOK(void, closefrom, int first)
{
    NEXT(closefrom)(first);
    descriptors_closed_implicitly(first < 0 ? 0 : (unsigned)first, ~0u);
}

static int duplicated(int from, int to)
{
    descriptor_duplicated(from, to);
    return to;
}

HOOK(int, dup, int from)
{
    return duplicated(from, NEXT(dup)(from));
}

HOOK(int, dup2, int from, int to)
{
    return duplicated(from, NEXT(dup2)(from, to));
}

HOOK(int, dup3, int from, int to, int flags)
{
    return duplicated(from, NEXT(dup3)(from, to, flags));
}

#define CONTROL_HOOKS(suffix)                                                                      \
    HOOK(int, fcntl##suffix, int fd, int command, ...)                                             \
    {                                                                                              \
        TAKE_OPTIONAL(long, argument, command);                                                    \
        if (command == F_SETLK || command == F_SETLKW)                                             \
            probe_expect_lock(fd);                                                                 \
        int result = NEXT(fcntl##suffix)(fd, command, argument);                                   \
        if (command == F_SETFL && argument & O_APPEND)                                             \
            descriptor_set_to_append(fd);                                                          \
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicated(fd, result) : result; \
    }                                                                                              \
    HOOK(int, lockf##suffix, int fd, int command, off_t length)                                    \
    {                                                                                              \
        probe_expect_lock(fd);                                                                     \
        return NEXT(lockf##suffix)(fd, command, length);                                           \
    }

CONTROL_HOOKS()
CONTROL_HOOKS(64)

/* `status` is NULL if the call fills in no `struct stat`. */
static int looked_up(int folder, const char *name, const struct stat *status, int result)
{
    if (!process.watched || !name || (result != 0 && errno != ENOENT))
        return result;
    open_counts_add(folder, name, result == 0 && status && S_ISDIR(status->st_mode));
    if (result != 0 && is_key_name(base_name(name)) && !is_metadata_name(base_name(name))) {
        KEEP_ERRNO;
        chunk_read_missed(folder, name, true);
    }
    return result;
}

/* Programs built for glibc before 2.33 call the forms that begin with __. */
#define STAT_HOOKS(name)                                                    \
    HOOK(int, name, const char *path, void *status)                         \
    {                                                                       \
        return looked_up(AT_FDCWD, path, status, NEXT(name)(path, status)); \
    }

#define OLD_STAT_HOOKS(name)                                                         \
    HOOK(int, name, int version, const char *path, void *status)                     \
    {                                                                                \
        return looked_up(AT_FDCWD, path, status, NEXT(name)(version, path, status)); \
    }

#define STAT_AT_HOOKS(suffix)                                                                                   \
    STAT_HOOKS(stat##suffix)                                                                                    \
    STAT_HOOKS(lstat##suffix)                                                                                   \
    OLD_STAT_HOOKS(__xstat##suffix)                                                                             \
    OLD_STAT_HOOKS(__lxstat##suffix)                                                                            \
    HOOK(int, fstatat##suffix, int folder, const char *path, void *status, int flags)                           \
    {                                                                                                           \
        return looked_up(folder, path, status, NEXT(fstatat##suffix)(folder, path, status, flags));             \
    }                                                                                                           \
    HOOK(int, __fxstatat##suffix, int version, int folder, const char *path, void *status, int flags)           \
    {                                                                                                           \
        return looked_up(folder, path, status, NEXT(__fxstatat##suffix)(version, folder, path, status, flags)); \
    }

STAT_AT_HOOKS()
STAT_AT_HOOKS(64)

HOOK(int, statx, int folder, const char *path, int flags, unsigned mask, void *status)
{
    return looked_up(folder, path, NULL, NEXT(statx)(folder, path, flags, mask, status));
}

HOOK(int, access, const char *path, int mode)
{
    return looked_up(AT_FDCWD, path, NULL, NEXT(access)(path, mode));
}
