/*
 * Commits NetCDF-3 files: it calls nc_sync for the job when the last record is whole, which updates the record count.
 * Records are never moved, so these files need no rollback log.
 *
 * Without `run --guard`, all functions return at once. All preserve errno. `caller` selects the copy of the library.
 */
#pragma once
#include "core/module.h"

extern const struct module netcdf3_guard_module;

/* A call that writes values to a variable. Any of the arrays may be NULL, and `start` is for the whole variable. */
struct netcdf_put {
    int file, variable;
    const size_t *start, *count;
    const ptrdiff_t *stride;
};

/* Call before the library creates or opens any file. */
void netcdf3_guard_will_open(void);
/* Call these after the job's own call has succeeded. */
void netcdf3_guard_opened(const void *caller, const char *path, int file, int mode, bool created);
void netcdf3_guard_job_synced(const void *caller, int file);
/* Call around the job's own call, whatever its result. */
void netcdf3_guard_will_close(const void *caller, int file);
void netcdf3_guard_closed(const void *caller, int file);

/* Call around the job's own call. The first returns whether the second is needed. */
bool netcdf3_guard_will_put(const void *caller, const struct netcdf_put *put);
void netcdf3_guard_put(const void *caller, const struct netcdf_put *put, bool succeeded);
