/* Journals writes to the files of a Zarr store, whether in place or through a temporary file. */
#pragma once
#include "core/module.h"
#include "core/open_files.h"
#include "stores.h"

extern const struct module chunk_writes_module;

/* What is known of a store's file just before it is replaced. */
struct replacement {
    int64_t version;
    bool begins_store; /* it is metadata, and its folder has none yet */
};

/* `old` is the status of the file at `name`, or NULL if there is none. */
struct replacement chunk_replacement(int folder, const char *name, const struct stat *old);

/* False if chunk_open would find the descriptor to be no part of a store. Needs no status. */
bool chunk_may_be_at(int fd);
/* Adds an open file for a descriptor that is about to be written. NULL if it is not part of a store. */
struct file *chunk_open(int fd, const struct stat *status, struct replacement replacement);
/* The same for a new temporary file of zarr-python's, whose status is not needed. */
struct file *chunk_open_temporary(int fd);
/* The path of such a file, borrowed. NULL for any other file, and for none. */
char *chunk_temporary_path(const struct file *file);

/* Call before a write or a resize. Returns true if this write at the descriptor's position may be taken to be at 0. */
bool chunk_change_begins(struct file *file, int fd, bool at_position);
void chunk_wrote(struct file *file, int64_t offset, const void *bytes, size_t length);
void chunk_resized(struct file *file, int64_t length);
/* The descriptors of the file are closed, or about to be. */
void chunk_close(struct file *file);

/* The file that was at `from`, with this status, has been renamed or linked to `to`. */
void chunk_renamed_into_place(const char *from, const char *to, const struct stat *status,
                              struct replacement replacement);
/* The file or folder that was at `path`, with this status, has been removed. */
void chunk_removed(const char *path, struct store_location location, const struct stat *status);
