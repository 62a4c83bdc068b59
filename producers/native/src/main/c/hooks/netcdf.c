/* Hooks for the NetCDF library, for the NetCDF-3 guard and to count values. Its bindings call these too. */
#include "guard/netcdf3_guard.h"
#include "hdf5/netcdf_variables.h"
#include "loader/caller_symbols.h"
#include "parameter_lists.h"

/* The arguments are the path and the mode, and the last points to the file's id. */
#define OPEN_HOOK(name, count, creates)                                                   \
    EXPORT(int, name, PARAMETERS(count))                                                  \
    {                                                                                     \
        netcdf3_guard_will_open();                                                        \
        int error = REAL(name)(ARGUMENTS(count));                                         \
        if (!error && a##count)                                                           \
            netcdf3_guard_opened(CALLER, (char *)a1, *(int *)a##count, (int)a2, creates); \
        if (!error && a##count && creates)                                                \
            netcdf_variables_created((char *)a1, *(int *)a##count, (int)a2);              \
        return error;                                                                     \
    }

OPEN_HOOK(nc_create, 3, true)
OPEN_HOOK(nc__create, 5, true)
OPEN_HOOK(nc_open, 3, false)
OPEN_HOOK(nc__open, 4, false)

#define CLOSE_HOOK(name, keeps)                        \
    EXPORT(int, name, int file)                        \
    {                                                  \
        if (keeps)                                     \
            netcdf_variables_will_close(CALLER, file); \
        netcdf_variables_forget(file);                 \
        netcdf3_guard_will_close(CALLER, file);        \
        int error = REAL(name)(file);                  \
        netcdf3_guard_closed(CALLER, file);            \
        return error;                                  \
    }

CLOSE_HOOK(nc_close, true)
CLOSE_HOOK(nc_abort, false)

EXPORT(int, nc_sync, int file)
{
    int error = REAL(nc_sync)(file);
    if (!error)
        netcdf3_guard_job_synced(CALLER, file);
    return error;
}

#define PUT_HOOK(name, count, start, counts, stride)                                                 \
    EXPORT(int, name, PARAMETERS(count))                                                             \
    {                                                                                                \
        struct netcdf_put put = {(int)a1, (int)a2, (void *)start, (void *)counts, (void *)stride};   \
        bool followed = netcdf3_guard_will_put(CALLER, &put);                                        \
        int error = REAL(name)(ARGUMENTS(count));                                                    \
        /* A value that is out of range is an error, though the others are written. */               \
        netcdf_variables_put(CALLER, put.file, put.variable, error ? NULL : (void *)counts);         \
        if (followed)                                                                                \
            netcdf3_guard_put(CALLER, &put, !error);                                                 \
        return error;                                                                                \
    }

#define PUT_HOOKS(type)                          \
    PUT_HOOK(nc_put_var##type, 3, 0, 0, 0)       \
    PUT_HOOK(nc_put_var1##type, 4, a3, 0, 0)     \
    PUT_HOOK(nc_put_vara##type, 5, a3, a4, 0)    \
    PUT_HOOK(nc_put_vars##type, 6, a3, a4, a5)   \
    PUT_HOOK(nc_put_varm##type, 7, a3, a4, a5)

PUT_HOOKS()
PUT_HOOKS(_text)
PUT_HOOKS(_schar)
PUT_HOOKS(_uchar)
PUT_HOOKS(_short)
PUT_HOOKS(_ushort)
PUT_HOOKS(_int)
PUT_HOOKS(_uint)
PUT_HOOKS(_long)
PUT_HOOKS(_longlong)
PUT_HOOKS(_ulonglong)
PUT_HOOKS(_float)
PUT_HOOKS(_double)
