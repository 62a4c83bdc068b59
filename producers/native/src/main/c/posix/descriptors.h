/*
 * Classifies descriptors, and ties them to open files. Most are classified only at their first write, which also
 * covers those that were inherited or opened without passing a hook. All preserve errno.
 */
#pragma once
#include "core/module.h"
#include "core/targets.h"
#include "descriptor_table.h"

extern const struct module descriptors_module;

/* Registers a new descriptor, and drops any earlier one with this number. NULL if it cannot be followed. */
struct descriptor *descriptor_opened(int fd, int flags);
/* Gives the descriptor a reference to this file, or with NULL marks it plain. */
void descriptor_attach(int fd, struct file *file);
/* Classifies the descriptor if it has not been yet. NULL if writes to it are ignored. */
struct descriptor *descriptor_for_writing(int fd);
/* The same, when the next write will put bytes at offset 0 of a descriptor that is at its start. */
struct descriptor *descriptor_for_first_bytes(int fd);
/* A plain file has turned out to be a target. Attaches that to all its descriptors. */
struct file *descriptor_recognise(int fd, struct signature signature);
/* From here on, its bytes may change without passing a hook. `why` is STREAM or OPAQUE. */
void descriptor_mark_opaque(int fd, enum descriptor_flag why);
/* O_APPEND has been set on an open descriptor. */
void descriptor_set_to_append(int fd);
void descriptor_duplicated(int from, int to);
/* Has the descriptor classified again at its next write. */
void descriptor_reclassify(int fd);

struct close_call {
    struct file *file;
    char *path;
};

/* Call before the close, since another thread may get the same number as soon as it is free. */
struct close_call close_call_begin(int fd);
/* Call after the close, with errno as that left it. */
void close_call_end(struct close_call closing, const char *call, bool failed);
/* These descriptors have been closed by some other call than close. */
void descriptors_closed_implicitly(unsigned first, unsigned last);
/* The process exits or execs. Reports the files that this finishes as closed. */
void descriptors_close_at_exit(bool succeeded, bool flushes_streams);
