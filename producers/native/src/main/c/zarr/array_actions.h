/* Journals what tells a rerun from a loss: which values a job does away with, and what it does next. */
#pragma once
#include "stores.h"

/* The chunk or metadata that was at `path`, with this status, is deleted. */
void array_key_removed(const char *path, struct store_location location, const struct stat *status);
/* The job tried to delete a name that does not exist, which is how Zarr writes a chunk of the fill value. */
void array_absent_key_removed(int folder, const char *name);
