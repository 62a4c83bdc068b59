/* Follows the calls that change a file's bytes. All preserve errno. */
#pragma once
#include <stdio.h>
#include <sys/uio.h>

#include "common/io_accounting.h"
#include "descriptors.h"

/* In place of an offset: the descriptor's current position. */
enum { AT_POSITION = -1 };

struct write_call {
    struct descriptor *descriptor; /* NULL if only a failure is of interest */
    int fd;
    int64_t offset;
    bool positional;
    bool at_start; /* see descriptor_is_at_start */
};

/* The general cases of the next two functions, which have a short way for a pwrite to a known target. */
struct write_call write_call_prepare(int fd, int64_t offset, const struct iovec *parts, int count);
void write_call_follow(const struct write_call *writing, const char *call, const struct iovec *parts, int count,
                       ssize_t result);

static inline bool file_is_target(const struct file *file)
{
    return file && file->kind == FILE_TARGET;
}

/* `parts` is NULL if the kernel copies the bytes from elsewhere. */
static inline struct write_call write_call_begin(int fd, int64_t offset, const struct iovec *parts, int count)
{
    if (RARELY(offset == AT_POSITION || !file_is_target(descriptor_file(fd)) || module_callbacks->before_write))
        return write_call_prepare(fd, offset, parts, count);
    return (struct write_call){&descriptors[fd], fd, offset, true, false};
}

/* `result` is that of the call. */
static inline void write_call_end(const struct write_call *writing, const char *call, const struct iovec *parts,
                                  int count, ssize_t result)
{
    struct file *file = descriptor_file(writing->fd);
    if (RARELY(result <= 0 || count != 1 || !writing->positional || !file_is_target(file) ||
               !target_wrote_data(file, writing->offset, parts->iov_base, (size_t)result)))
        write_call_follow(writing, call, parts, count, result);
    else
        hooked_bytes_written += result;
}

/* The kernel has copied `result` bytes from `source`, which is -1 if it cannot be read again. */
void copy_call_end(const struct write_call *writing, const char *call, int source, ssize_t result);

/* A write of these bytes is about to be queued. It will pass no hook. */
void async_write_queued(int fd, int64_t offset, size_t length);

/* Call before bytes are written to a stdio stream. */
void stream_write_begin(FILE *stream, const void *bytes, size_t length);
void stream_failed(const char *call, FILE *stream);
/* Like fileno, but preserves errno. */
int stream_descriptor(FILE *stream);

struct resize_call {
    int fd;
    bool empties_target;
    struct stat emptied; /* of that target */
};

struct resize_call resize_call_begin(int fd, int64_t length);
void resize_call_end(const struct resize_call *resizing, int64_t length, bool failed);
