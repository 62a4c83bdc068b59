/*
 * The keys that zarr-python is writing at this moment. They tell its writes from those of other code
 * in the process, and show whether a store ends in a file that we see.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Returns a ticket for announced_end. */
int declared_write_begin(const char *key);
/* Returns false if the key is a chunk's or metadata's, and no file or zip entry was written for it. */
bool declared_write_end(int ticket);

/* A file or zip entry is being written under this key, or the end of it. Returns whether it was announced. */
bool declared_write_match(const char *name, size_t length);
