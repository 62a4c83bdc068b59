/*
 * Counts the values that a job writes to each variable of a NetCDF file that it creates. The library writes fill
 * values by itself, so the file's writes do not show what the job left out. A count may be too high, never too low.
 */
#pragma once
#include <stddef.h>

void netcdf_variables_created(const char *name, int file, int mode);
/* `counts` is NULL if the call does not give them. */
void netcdf_variables_put(const void *caller, int file, int variable, const size_t *counts);
/* Reports each variable that has fewer values than its shape. */
void netcdf_variables_will_close(const void *caller, int file);
/* The library may now give this id to another file. */
void netcdf_variables_forget(int file);
