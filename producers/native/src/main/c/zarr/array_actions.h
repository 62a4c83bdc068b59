/* Journals what tells a rerun from a loss: which values a job does away with, and what it does next. */
#pragma once
#include "stores.h"

/* The chunk or metadata that was at `path`, with this status, is deleted. */
void losses_key_removed(const char *path, struct place place, const struct stat *status);
/* The job tried to delete a name that does not exist, which is how Zarr writes a chunk of the fill value. */
void losses_removal_missed(int folder, const char *name);
