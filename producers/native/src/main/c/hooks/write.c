/* Hooks for the calls that change a file's bytes through a descriptor, and for read and lseek. */
#include <aio.h>
#include <linux/ioctl.h>
#include <stdarg.h>

#include "common/sys.h"
#include "core/process.h"
#include "guard/overwrites.h"
#include "loader/libc_symbols.h"
#include "posix/mappings.h"
#include "posix/write_calls.h"
#include "posix/write_failures.h"
#include "zarr/chunk_reads.h"

/* If the disk is full and one of the guard's logs can make room, the job's write is made again. */
#define FOLLOW_WRITE(name, offset, parts, count, ...)                             \
    struct write_call writing = write_call_begin(fd, offset, parts, count);       \
    ssize_t result = NEXT(name)(fd, __VA_ARGS__);                                 \
    while (RARELY(result < 0) && overwrites_write_failed(descriptor_file(fd)))    \
        result = NEXT(name)(fd, __VA_ARGS__);                                     \
    write_call_end(&writing, #name, parts, count, result);                        \
    return result

/* For hooks that ThreadSanitizer calls before it is ready for instrumented code. */
#define EARLY __attribute__((no_sanitize_thread))

#define ONE_PART (&(struct iovec){(void *)bytes, length})

HOOK(ssize_t, write, int fd, const void *bytes, size_t length)
{
    FOLLOW_WRITE(write, AT_POSITION, ONE_PART, 1, bytes, length);
}

HOOK(ssize_t, writev, int fd, const struct iovec *parts, int count)
{
    FOLLOW_WRITE(writev, AT_POSITION, parts, count, parts, count);
}

static void follow_read(int fd, const void *buffer, ssize_t length)
{
    struct descriptor *entry = descriptor(fd);
    if (entry && entry->read && length > 0) {
        KEEP_ERRNO;
        chunk_read_got_bytes(atomic_exchange(&entry->read, 0), fd, buffer, (size_t)length);
    }
}

HOOK(ssize_t, read, int fd, void *buffer, size_t length)
{
    ssize_t result = NEXT(read)(fd, buffer, length);
    follow_read(fd, buffer, result);
    return result;
}

static int report_if_failed(const char *call, int fd, int result)
{
    if (result != 0)
        failed_on_descriptor(call, fd, descriptor_file(fd));
    return result;
}

HOOK(int, fsync, int fd)
{
    return report_if_failed("fsync", fd, NEXT(fsync)(fd));
}

HOOK(int, fdatasync, int fd)
{
    return report_if_failed("fdatasync", fd, NEXT(fdatasync)(fd));
}

/* Any mode but plain allocation punches, zeroes or shifts bytes. */
static void follow_fallocate(int fd, int mode)
{
    if (mode & ~FALLOC_FL_KEEP_SIZE)
        descriptor_mark_opaque(fd, OPAQUE);
}

static void follow_mmap(const void *at, int protection, int flags, int fd)
{
    if (flags & MAP_SHARED && !(flags & MAP_ANONYMOUS) && protection & PROT_WRITE) {
        descriptor_mark_opaque(fd, OPAQUE);
        mapping_made(fd, at);
    }
}

/* Ends the mappings before the call, since another thread may get the same range as soon as it is free. */
HOOK(EARLY int, munmap, void *at, size_t length)
{
    if (!next_munmap.function)
        return (int)syscall(SYS_munmap, at, length);
    mappings_ended(at, length);
    return NEXT(munmap)(at, length);
}

static void follow_list_io(struct aiocb *const *requests, int count)
{
    for (int i = 0; i < count; i++)
        if (requests[i] && requests[i]->aio_lio_opcode == LIO_WRITE)
            async_write_queued(requests[i]->aio_fildes, requests[i]->aio_offset, requests[i]->aio_nbytes);
}

#define SIZED_HOOKS(suffix)                                                                                \
    HOOK(ssize_t, pwrite##suffix, int fd, const void *bytes, size_t length, off_t offset)                  \
    {                                                                                                      \
        FOLLOW_WRITE(pwrite##suffix, offset, ONE_PART, 1, bytes, length, offset);                          \
    }                                                                                                      \
    HOOK(ssize_t, pwritev##suffix, int fd, const struct iovec *parts, int count, off_t offset)             \
    {                                                                                                      \
        FOLLOW_WRITE(pwritev##suffix, offset, parts, count, parts, count, offset);                         \
    }                                                                                                      \
    HOOK(ssize_t, pread##suffix, int fd, void *buffer, size_t length, off_t offset)                        \
    {                                                                                                      \
        ssize_t result = NEXT(pread##suffix)(fd, buffer, length, offset);                                  \
        follow_read(fd, buffer, offset == 0 ? result : 0);                                                 \
        return result;                                                                                     \
    }                                                                                                      \
    HOOK(off_t, lseek##suffix, int fd, off_t offset, int whence)                                           \
    {                                                                                                      \
        if (offset != 0 || whence != SEEK_CUR)                                                             \
            descriptor_left_start(fd);                                                                     \
        return NEXT(lseek##suffix)(fd, offset, whence);                                                    \
    }                                                                                                      \
    HOOK(int, ftruncate##suffix, int fd, off_t length)                                                     \
    {                                                                                                      \
        struct resize_call resizing = resize_call_begin(fd, length);                                       \
        int result = NEXT(ftruncate##suffix)(fd, length);                                                  \
        resize_call_end(&resizing, length, result != 0);                                                   \
        return result;                                                                                     \
    }                                                                                                      \
    HOOK(int, fallocate##suffix, int fd, int mode, off_t offset, off_t length)                             \
    {                                                                                                      \
        follow_fallocate(fd, mode);                                                                        \
        return report_if_failed("fallocate", fd, NEXT(fallocate##suffix)(fd, mode, offset, length));       \
    }                                                                                                      \
    HOOK(int, posix_fallocate##suffix, int fd, off_t offset, off_t length)                                 \
    {                                                                                                      \
        int error = NEXT(posix_fallocate##suffix)(fd, offset, length);                                     \
        KEEP_ERRNO;                                                                                        \
        errno = error;                                                                                     \
        return report_if_failed("posix_fallocate", fd, error);                                             \
    }                                                                                                      \
    HOOK(ssize_t, sendfile##suffix, int fd, int source, off_t *source_offset, size_t length)               \
    {                                                                                                      \
        struct write_call writing = write_call_begin(fd, AT_POSITION, NULL, 0);                            \
        ssize_t result = NEXT(sendfile##suffix)(fd, source, source_offset, length);                        \
        copy_call_end(&writing, "sendfile", source, result);                                               \
        return result;                                                                                     \
    }                                                                                                      \
    HOOK(EARLY void *, mmap##suffix, void *at, size_t length, int protection, int flags, int fd,           \
         off_t offset)                                                                                     \
    {                                                                                                      \
        /* No lookup here: the dlsym that finds the real function may itself map memory. */                \
        if (!next_##mmap##suffix.function)                                                                 \
            return (void *)syscall(SYS_mmap, at, length, (long)protection, (long)flags, (long)fd, offset); \
        void *result = NEXT(mmap##suffix)(at, length, protection, flags, fd, offset);                      \
        if (result != MAP_FAILED)                                                                          \
            follow_mmap(result, protection, flags, fd);                                                    \
        return result;                                                                                     \
    }                                                                                                      \
    HOOK(int, aio_write##suffix, struct aiocb *request)                                                    \
    {                                                                                                      \
        async_write_queued(request->aio_fildes, request->aio_offset, request->aio_nbytes);                 \
        return NEXT(aio_write##suffix)(request);                                                           \
    }                                                                                                      \
    HOOK(int, lio_listio##suffix, int mode, struct aiocb *const *requests, int count, void *event)         \
    {                                                                                                      \
        follow_list_io(requests, count);                                                                   \
        return NEXT(lio_listio##suffix)(mode, requests, count, event);                                     \
    }

SIZED_HOOKS()
SIZED_HOOKS(64)

#define FLAGGED_WRITE_HOOK(name)                                                               \
    HOOK(ssize_t, name, int fd, const struct iovec *parts, int count, off_t offset, int flags) \
    {                                                                                          \
        enum { APPENDS = 0x10 }; /* RWF_APPEND */                                              \
        if (flags & APPENDS)                                                                   \
            descriptor_mark_opaque(fd, OPAQUE);                                                \
        FOLLOW_WRITE(name, offset, parts, count, parts, count, offset, flags);                 \
    }

FLAGGED_WRITE_HOOK(pwritev2)
FLAGGED_WRITE_HOOK(pwritev64v2)

/* The offset is read only after a successful call, when the kernel has checked the pointer and advanced the value. */
#define COPY_HOOK(name, readable_source)                                                                        \
    HOOK(ssize_t, name, int source, off_t *source_offset, int fd, off_t *offset, size_t length, unsigned flags) \
    {                                                                                                           \
        struct write_call writing = write_call_begin(fd, offset ? 0 : AT_POSITION, NULL, 0);                    \
        ssize_t result = NEXT(name)(source, source_offset, fd, offset, length, flags);                          \
        if (offset && result > 0)                                                                               \
            writing.offset = *offset - result;                                                                  \
        copy_call_end(&writing, #name, readable_source, result);                                                \
        return result;                                                                                          \
    }

COPY_HOOK(copy_file_range, source)
COPY_HOOK(splice, -1)

/* On XFS, Btrfs and ZFS, cp shares the source's blocks instead of copying them. */
HOOK(int, ioctl, int fd, unsigned long request, ...)
{
    enum { CLONE = _IOW(0x94, 9, int), CLONE_RANGE = _IOW(0x94, 13, char[32]) }; /* see ioctl_ficlone(2) */
    va_list arguments;
    va_start(arguments, request);
    long argument = va_arg(arguments, long);
    va_end(arguments);
    if (request == CLONE_RANGE)
        descriptor_mark_opaque(fd, OPAQUE);
    if (request != CLONE)
        return NEXT(ioctl)(fd, request, argument);
    struct write_call writing = write_call_begin(fd, 0, NULL, 0);
    int result = NEXT(ioctl)(fd, request, argument);
    KEEP_ERRNO;
    struct stat status;
    if (result == 0 && sys_fstat(fd, &status))
        copy_call_end(&writing, "ioctl", (int)argument, status.st_size);
    return result;
}
