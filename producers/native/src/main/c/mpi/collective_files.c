#include "collective_files.h"

#include "common/sys.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/targets.h"
#include "loader/caller_symbols.h"
#include "posix/open_calls.h"
#include "posix/signature_probe.h"

/* The same in Open MPI and in MPICH and its derivatives. */
enum { MODE_CREATE = 1, MODE_WRITE_ONLY = 4, MODE_READ_WRITE = 8, MODE_DELETE_ON_CLOSE = 16 };

static THREAD_LOCAL uint32_t duplicates[4];
static THREAD_LOCAL unsigned duplicates_made;
static atomic_int open_files;

bool collective_mode_writes(word mode)
{
    return mode & (MODE_WRITE_ONLY | MODE_READ_WRITE) && !(mode & MODE_DELETE_ON_CLOSE);
}

void collective_duplicated(const void *communicator)
{
    memcpy(&duplicates[duplicates_made++ % COUNT(duplicates)], communicator, sizeof *duplicates);
}

/*
 * HDF5 opens a file with a fresh duplicate of the job's communicator. A static HDF5 exports no symbol, so it is
 * recognised by a source file's name in its error messages.
 */
bool collective_is_private(const void *caller, word communicator)
{
    static _Atomic(const void *) known_hdf5;
    KEEP_ERRNO;
    for (size_t i = 0; i < COUNT(duplicates); i++) {
        if (duplicates[i] == (uint32_t)communicator &&
            (known_hdf5 == caller || caller_contains(caller, "H5FDmpio.c"))) {
            known_hdf5 = caller;
            return true;
        }
    }
    return false;
}

static uint64_t tag(word communicator)
{
    return UINT64_C(1) << 32 | (uint32_t)communicator;
}

/* Also tries the name without a prefix such as "lustre:", by which ROMIO selects a driver. */
static char *path_of_mpi_name(const char *name)
{
    char *path = path_of_file(AT_FDCWD, name);
    return path || !strchr(name, ':') ? path : path_of_file(AT_FDCWD, strchr(name, ':') + 1);
}

/* MPI_Comm_rank needs no other rank. */
static bool is_first_rank(const void *caller, word communicator)
{
    int (*ask)(word, int *) = function_for_caller(caller, "PMPI_Comm_rank");
    int rank = -1;
    return ask && ask(communicator, &rank) == 0 && rank == 0;
}

void collective_opened(const void *caller, const char *name, word mode, const void *mpi_file, word communicator,
                       bool is_private)
{
    KEEP_ERRNO;
    struct stat status;
    char *path BORROWED = process_is_ours() ? path_of_mpi_name(name) : NULL;
    if (!path || !sys_stat(AT_FDCWD, path, &status, 0) || !S_ISREG(status.st_mode))
        return;
    struct signature signature =
        is_private ? (struct signature){FORMAT_HDF5, 0} : probe_signature(AT_FDCWD, path, &status);
    /*
     * Assumes the format, as PnetCDF writes its header only once all is defined, and the job may be killed before
     * that.
     */
    if (status.st_size == 0 && caller_is_named(caller, "libpnetcdf"))
        signature.format = FORMAT_NETCDF3;
    struct file *file = target_find_or_add(-1, &status, signature);
    if (!file)
        return;
    /* HDF5 passes MODE_CREATE exactly when it is about to empty the file. */
    file->target.created = mode & MODE_CREATE && (status.st_size == 0 || is_private);
    file->target.collective = true;
    file->target.first_rank = is_private && is_first_rank(caller, communicator);
    file->target.library = is_private;
    file->target.communicator = is_private ? tag(communicator) : 0;
    file->target.mpi_file = mpi_file;
    open_files++;
    target_handle_at(file, path);
    open_call_set_hdf5_target(file);
}

void collective_closed(struct file *file)
{
    KEEP_ERRNO;
    file->target.communicator = 0;
    file->target.mpi_file = NULL;
    open_files--;
    release_file(file, CLOSE_EXPLICIT);
}

struct file *collective_file(const void *mpi_file)
{
    if (open_files > 0 && mpi_file)
        EACH_FILE(file, FILE_TARGET)
            if (file->target.mpi_file == mpi_file)
                return file;
    return NULL;
}

struct file *collective_file_waiting_on(word communicator)
{
    if (open_files > 0)
        EACH_FILE(file, FILE_TARGET)
            if (file->target.communicator == tag(communicator))
                return file;
    return NULL;
}
