/* Puts the Python hook into an interpreter that imports zarr, h5py or xarray, whatever its flags and environment. */
#pragma once
#include <stdbool.h>

/* Call when the job has tried to open this file for reading. Cheap unless it is a package's `__init__`. */
void python_load_hook_on_import(const char *name);
/* Whether this process has begun to import zarr from a folder. */
bool python_imports_zarr(void);
