/*
 * Hooks for stdio. A stream's writes happen inside libc and pass no hook, so a target that a stream writes has no
 * digests.
 */
#include <stdio_ext.h>
#include <string.h>

#include "common/sys.h"
#include "coverage/backstop_notes.h"
#include "loader/libc_symbols.h"
#include "posix/open_calls.h"
#include "posix/unhooked_writes.h"
#include "posix/write_calls.h"
#include "posix/write_failures.h"

static int flags_of(const char *mode)
{
    size_t length = mode ? strcspn(mode, ",") : 0;
    if (length == 0)
        return O_RDONLY;
    int access = memchr(mode, '+', length) ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    return access | (*mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0);
}

/* Marks a file that has contents as opaque at once, because putc and fprintf could change it without passing a hook. */
static FILE *follow_stream(FILE *stream, int flags)
{
    int fd = stream_descriptor(stream);
    if (fd >= 0 && (flags & O_ACCMODE) != O_RDONLY)
        unhooked_writes_saw_output(true);
    if (fd >= 0 && (flags & O_ACCMODE) != O_RDONLY && (!(flags & O_TRUNC) || descriptor_file(fd)))
        descriptor_mark_opaque(fd, STREAM);
    return stream;
}

static FILE *opened(const struct open_call *opening, FILE *stream)
{
    open_call_end(opening, stream_descriptor(stream));
    return follow_stream(stream, opening->flags);
}

#define STREAM_OPEN_HOOKS(suffix)                                                       \
    HOOK(FILE *, fopen##suffix, const char *name, const char *mode)                     \
    {                                                                                   \
        struct open_call opening = open_call_begin(AT_FDCWD, name, flags_of(mode));     \
        return opened(&opening, NEXT(fopen##suffix)(name, mode));                       \
    }                                                                                   \
    HOOK(FILE *, freopen##suffix, const char *name, const char *mode, FILE *stream)     \
    {                                                                                   \
        struct close_call closing = close_call_begin(stream_descriptor(stream));        \
        struct open_call opening = open_call_begin(AT_FDCWD, name, flags_of(mode));     \
        FILE *result = NEXT(freopen##suffix)(name, mode, stream);                       \
        close_call_end(closing, "freopen", false);                                      \
        return name ? opened(&opening, result) : follow_stream(result, flags_of(mode)); \
    }

STREAM_OPEN_HOOKS()
STREAM_OPEN_HOOKS(64)

HOOK(FILE *, fdopen, int fd, const char *mode)
{
    FILE *stream = NEXT(fdopen)(fd, mode);
    if (stream && flags_of(mode) & O_APPEND)
        descriptor_set_to_append(fd);
    return follow_stream(stream, flags_of(mode) & ~O_TRUNC);
}

HOOK(int, fclose, FILE *stream)
{
    int fd = stream_descriptor(stream);
    if (fd >= 0 && __fwriting(stream)) {
        unhooked_writes_saw_output(true);
        descriptor_mark_opaque(fd, STREAM);
        if (ferror_unlocked(stream))
            failed_inside_stdio("fprintf", fd, descriptor_file(fd));
    }
    struct close_call closing = close_call_begin(fd);
    int result = NEXT(fclose)(stream);
    close_call_end(closing, "fclose", result != 0);
    return result;
}

HOOK(int, pclose, FILE *stream)
{
    if (__fwriting(stream))
        unhooked_writes_saw_output(true);
    close_call_end(close_call_begin(stream_descriptor(stream)), "pclose", false);
    int64_t before = dirtied_bytes_of(RUSAGE_CHILDREN);
    int status = NEXT(pclose)(stream);
    descriptors_forget_starts();
    note_reaped_since(0, before);
    return status;
}

#define STREAM_WRITE_HOOKS(suffix)                                                           \
    HOOK(size_t, fwrite##suffix, const void *bytes, size_t size, size_t count, FILE *stream) \
    {                                                                                        \
        stream_write_begin(stream, bytes, size * count);                                     \
        size_t result = NEXT(fwrite##suffix)(bytes, size, count, stream);                    \
        if (result < count && size > 0)                                                      \
            stream_failed("fwrite", stream);                                                 \
        return result;                                                                       \
    }                                                                                        \
    HOOK(int, fputs##suffix, const char *text, FILE *stream)                                 \
    {                                                                                        \
        int result = NEXT(fputs##suffix)(text, stream);                                      \
        if (result == EOF)                                                                   \
            stream_failed("fputs", stream);                                                  \
        return result;                                                                       \
    }                                                                                        \
    HOOK(int, fflush##suffix, FILE *stream)                                                  \
    {                                                                                        \
        int result = NEXT(fflush##suffix)(stream);                                           \
        if (result == EOF)                                                                   \
            stream_failed("fflush", stream);                                                 \
        return result;                                                                       \
    }

STREAM_WRITE_HOOKS()
STREAM_WRITE_HOOKS(_unlocked)
