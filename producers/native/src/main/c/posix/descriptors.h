/*
 * What each descriptor is to us. Most are looked at only when they are first written, which also
 * covers those that were inherited or opened where no hook sees it. All leave errno alone.
 */
#pragma once
#include "core/module.h"
#include "core/targets.h"
#include "descriptor_table.h"

extern const struct module descriptors_module;

/* A new descriptor: whatever had its number before is gone. NULL if it cannot be followed. */
struct descriptor *descriptor_opened(int fd, int flags);
/* Gives the descriptor a reference to this file, or with NULL marks it plain. */
void descriptor_attach(int fd, struct file *file);
/* Classifies the descriptor if need be. NULL if writes to it are of no interest. */
struct descriptor *descriptor_for_writing(int fd);
/* A plain file has turned out to be a target. */
struct file *descriptor_recognise(int fd, struct signature signature);
/* From now on its bytes may change unseen, for one of these flags' reasons. */
void descriptor_mark_opaque(int fd, enum descriptor_flag why);
void descriptor_duplicated(int from, int to);
/* Has the descriptor classified again at its next write. */
void descriptor_reclassify(int fd);

struct close_call {
    struct file *file;
    char *path;
};

/* Before the call, since another thread may be given the number as soon as it is closed. */
struct close_call close_call_begin(int fd);
/* After the call, with errno as it left it. */
void close_call_end(struct close_call closing, const char *call, bool failed);
/* These have been closed in passing. */
void descriptors_closed_implicitly(unsigned first, unsigned last);
/* The process exits or execs. */
void descriptors_close_at_exit(bool succeeded, bool flushes_streams);
