/*
 * The keys that zarr-python is writing at this moment, as the Python hook declares them. They tell its writes from
 * those of other code in the process, and show whether a store's data reaches a file that capture sees.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Returns a ticket for declared_write_end. */
int declared_write_begin(const char *key);
/* Returns false if the key is a chunk's or metadata's, and no file or zip entry was written for it. */
bool declared_write_end(int ticket);

/* A file or zip entry with this name is being written. Marks the matching keys, and returns whether there are any. */
bool declared_write_match(const char *name, size_t length);
bool declared_writes_in_progress(void);
