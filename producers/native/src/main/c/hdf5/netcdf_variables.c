#include "netcdf_variables.h"

#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/process.h"
#include "loader/caller_symbols.h"

/* From netcdf.h. A file's id is its index times 65,536, and the ids of its groups follow. */
enum { NC_MAX_NAME = 256, NC_DISKLESS = 0x8, NC_INMEMORY = 0x8000, ID_SHIFT = 16 };

/* Anything beyond these limits is not counted, and so never reported. */
enum { MAX_FILES = 64, MAX_VARIABLES = 256, MAX_RANK = 16 };

#define CALL_NETCDF(name, parameters, ...) ((int(*) parameters)function_or_failure(caller, #name))(__VA_ARGS__)

/* By the index in the file's id. The library is not thread-safe, so one thread uses it. */
static struct counted_file {
    int id;
    char path[PATH_MAX];
    uint64_t written[MAX_VARIABLES];
    /* One more than the rank, or 0 before the first write. */
    uint8_t rank_after[MAX_VARIABLES];
} files[MAX_FILES];

static struct counted_file *slot_of(int id)
{
    return id > 0 && id >> ID_SHIFT < MAX_FILES ? &files[id >> ID_SHIFT] : NULL;
}

static struct counted_file *counted_or_null(int id)
{
    struct counted_file *file = slot_of(id);
    return file && file->id == id ? file : NULL;
}

/* Negative if it is not known or too large. */
static int rank_of(const void *caller, int id, int variable)
{
    int rank = -1;
    return CALL_NETCDF(nc_inq_varndims, (int, int, int *), id, variable, &rank) == 0 && rank <= MAX_RANK ? rank : -1;
}

/* 0 for a scalar, or if it is not known. */
static uint64_t size_of(const void *caller, int id, int variable)
{
    int rank = rank_of(caller, id, variable), dimensions[MAX_RANK];
    if (rank <= 0 || CALL_NETCDF(nc_inq_vardimid, (int, int, int *), id, variable, dimensions) != 0)
        return 0;
    uint64_t size = 1;
    while (rank-- > 0) {
        size_t length = 0;
        CALL_NETCDF(nc_inq_dimlen, (int, int, size_t *), id, dimensions[rank], &length);
        size *= length;
    }
    return size;
}

void netcdf_variables_created(const char *name, int id, int mode)
{
    struct counted_file *file = slot_of(id);
    if (!file)
        return;
    KEEP_ERRNO;
    file->id = 0;
    char *path BORROWED = process_is_ours() && !(mode & (NC_DISKLESS | NC_INMEMORY)) ? path_of_file(AT_FDCWD, name) : NULL;
    if (!path)
        return;
    memcpy(file->path, path, strlen(path) + 1);
    memset(file->written, 0, sizeof file->written);
    memset(file->rank_after, 0, sizeof file->rank_after);
    file->id = id;
}

void netcdf_variables_put(const void *caller, int id, int variable, const size_t *counts)
{
    struct counted_file *file = counted_or_null(id);
    if (!file || variable < 0 || variable >= MAX_VARIABLES)
        return;
    KEEP_ERRNO;
    if (counts && !file->rank_after[variable])
        file->rank_after[variable] = (uint8_t)(rank_of(caller, id, variable) + 1);
    uint64_t values = counts && file->rank_after[variable] ? 1 : UINT64_MAX;
    for (int axis = 0; counts && axis + 1 < file->rank_after[variable]; axis++)
        values *= counts[axis];
    if (__builtin_add_overflow(file->written[variable], values, &file->written[variable]))
        file->written[variable] = UINT64_MAX;
}

void netcdf_variables_will_close(const void *caller, int id)
{
    struct counted_file *file = counted_or_null(id);
    KEEP_ERRNO;
    int variables = 0;
    if (!file || !process_is_ours() || CALL_NETCDF(nc_inq_nvars, (int, int *), id, &variables) != 0)
        return;
    for (int variable = 0; variable < variables && variable < MAX_VARIABLES; variable++) {
        char name[NC_MAX_NAME + 1];
        uint64_t written = file->written[variable];
        if (written < UINT64_MAX && written < size_of(caller, id, variable) &&
            CALL_NETCDF(nc_inq_varname, (int, int, char *), id, variable, name) == 0)
            data_variable_unfinished(file->path, name, (int64_t)written);
    }
}

void netcdf_variables_forget(int id)
{
    struct counted_file *file = counted_or_null(id);
    if (file)
        file->id = 0;
}
