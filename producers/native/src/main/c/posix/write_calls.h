/* Follows the calls that change a file's bytes. All preserve errno. */
#pragma once
#include <stdio.h>
#include <sys/uio.h>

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

/* `parts` is NULL if the kernel copies the bytes from elsewhere. */
struct write_call write_call_begin(int fd, int64_t offset, const struct iovec *parts, int count);
/* `result` is that of the call. */
void write_call_end(const struct write_call *writing, const char *call, const struct iovec *parts, int count,
                    ssize_t result);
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
