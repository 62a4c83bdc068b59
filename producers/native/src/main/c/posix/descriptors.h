/*
 * What each descriptor is to us. Most are looked at only when they are first written, which also
 * covers those that were inherited or opened where no hook sees it. All leave errno alone.
 */
#pragma once
#include <stdio.h>

#include "core/targets.h"
#include "zarr/chunk_writes.h"

enum descriptor_kind {
    DESCRIPTOR_UNSEEN,
    DESCRIPTOR_IGNORED, /* a pipe, a device, a log */
    DESCRIPTOR_PLAIN,   /* a regular file, until a signature is written to it */
    DESCRIPTOR_TRACKED, /* it has a file */
};

enum descriptor_flag {
    OPENED_BY_NAME = 1,
    READABLE = 2,
    WAS_EMPTY = 4,
    WRITTEN = 8,
    STREAM = 16,
    OPAQUE = 32,
    MADE_EMPTY = 64,
};

struct descriptor {
    _Atomic(struct file *) file;
    _Atomic uint32_t read; /* for reads_got, until the first read */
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

/* A new descriptor: whatever had its number before is gone. NULL if it cannot be followed. */
struct descriptor *descriptor_opened(int fd, int flags);
/* Gives the descriptor a reference to this file, or with NULL marks it plain. */
void descriptor_attach(int fd, struct file *file);
/* Classifies the descriptor if need be. NULL if writes to it are of no interest. */
struct descriptor *descriptor_for_writing(int fd);
/* A plain file has turned out to be a target. */
struct file *descriptor_recognise(int fd, struct signature signature);
/* From now on its bytes may change unseen, for one of these flags' reasons. */
void descriptor_turned_opaque(int fd, enum descriptor_flag why);
void descriptor_duplicated(int from, int to);
/* Has the descriptor classified again at its next write. */
void descriptor_reconsider(int fd);

struct closing {
    struct file *file;
    char *path;
};

/* Before the call, since another thread may be given the number as soon as it is closed. */
struct closing descriptor_closing(int fd);
/* After the call, with errno as it left it. */
void descriptor_closed(struct closing closing, const char *call, bool failed);
/* These have been closed in passing. */
void descriptors_lost(unsigned first, unsigned last);
/* The process exits or execs. */
void descriptors_leave(bool succeeded, bool flushes_streams);
