/* Puts the Python hook into an interpreter that imports zarr, h5py or xarray, whatever its flags and environment. */
#pragma once
#include <stdbool.h>

/* The job has tried to open this file for reading. Cheap unless it is a package's `__init__`. */
void python_reads(const char *name);

/*
 * A chunk that was read is being written, and no hook has declared anything. Notes an escape if the
 * writer is zarr-python. `staged` is the temporary file, or NULL.
 */
void python_rewrites_without_hook(const char *staged);
/* zarr-python has written to the store of this name, and no watched file got the data. */
void python_store_unseen(const char *name);
