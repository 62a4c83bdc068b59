/* Follows the calls that change a file's bytes. All leave errno alone. */
#pragma once
#include <stdio.h>
#include <sys/uio.h>

#include "descriptors.h"

/* In place of an offset: wherever the descriptor stands. */
enum { AT_POSITION = -1 };

struct writing {
    struct descriptor *descriptor; /* NULL if only a failure is of interest */
    int fd;
    int64_t offset;
    bool positional;
};

struct writing writing_begin(int fd, int64_t offset);
/* `result` is that of the call. */
void writing_end(const struct writing *writing, const char *call, const struct iovec *parts, int count, ssize_t result);
/* The kernel has copied `result` bytes from `source`, which is -1 if it cannot be read again. */
void writing_end_copy(const struct writing *writing, const char *call, int source, ssize_t result);

/* These bytes are about to be queued, and will be written out of sight. */
void writing_queued(int fd, int64_t offset, size_t length);

/* Before bytes are handed to a stream. */
void writing_to_stream(FILE *stream, const void *bytes, size_t length);
void stream_failed(const char *call, FILE *stream);
/* Like fileno, but leaves errno alone. */
int stream_descriptor(FILE *stream);

struct resizing {
    int fd;
    bool empties_target;
    struct stat emptied; /* of that target */
};

struct resizing resizing_begin(int fd, int64_t length);
void resizing_end(const struct resizing *resizing, int64_t length, bool failed);
