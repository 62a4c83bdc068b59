/* What is known of each file descriptor. descriptors.h keeps it up to date. */
#pragma once
#include "core/open_files.h"

enum descriptor_kind {
    DESCRIPTOR_UNSEEN,
    DESCRIPTOR_IGNORED, /* a pipe, a device, a log */
    DESCRIPTOR_PLAIN,   /* a regular file, until a signature is written to it */
    DESCRIPTOR_TRACKED, /* it has a `struct file` */
};

enum descriptor_flag {
    OPENED_BY_NAME = 1,
    READABLE = 2,
    WAS_EMPTY = 4,
    WRITTEN = 8,
    STREAM = 16,
    OPAQUE = 32,
    MADE_EMPTY = 64,
    OPENED_TO_WRITE = 128, /* by name and without O_APPEND, so READABLE tells its access mode */
};

struct descriptor {
    _Atomic(struct file *) file;
    _Atomic uint32_t read; /* for chunk_read_got_bytes, until the first read */
    _Atomic uint32_t start; /* see descriptor_is_at_start */
    _Atomic uint8_t kind;
    _Atomic uint8_t flags;
};

enum { DESCRIPTORS = 1 << 16 };
extern struct descriptor descriptors[DESCRIPTORS];

static inline struct descriptor *descriptor(int fd)
{
    return (unsigned)fd < DESCRIPTORS ? &descriptors[fd] : NULL;
}

static inline struct file *descriptor_file(int fd)
{
    return descriptor(fd) ? descriptors[fd].file : NULL;
}

/*
 * A descriptor is at its start from an open that leaves a regular file empty until it is written or moved. The bytes
 * of a write there tell the file's format, so the file system need not be asked.
 */
void descriptor_set_at_start(int fd);
bool descriptor_is_at_start(int fd);
void descriptor_left_start(int fd);
/* Another process or descriptor may have written the files, or moved the positions. */
void descriptors_forget_starts(void);
