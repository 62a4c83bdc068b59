/* Journals the deletions in a Zarr store that bear on data loss; see core/data_actions.h. */
#pragma once
#include "stores.h"

/* The chunk or metadata file that was at `path`, with this status, has been deleted. */
void array_key_removed(const char *path, struct store_location location, const struct stat *status);
/*
 * The job tried to delete a name that does not exist. That is how Zarr writes a chunk that holds only the fill
 * value.
 */
void array_absent_key_removed(int folder, const char *name);
