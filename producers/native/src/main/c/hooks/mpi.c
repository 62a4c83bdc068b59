/*
 * Hooks for MPI. Each is defined under its PMPI name as well, which is how the Fortran bindings
 * reach the C library.
 */
#include "common/sys.h"
#include "core/library_calls.h"
#include "hdf5/unflushed_bytes.h"
#include "loader/caller_symbols.h"
#include "parameter_lists.h"
#include "posix/open_calls.h"

#define BOTH_NAMES(define, name, ...)             \
    define(MPI_##name, "MPI_" #name, __VA_ARGS__) \
    define(PMPI_##name, "MPI_" #name, __VA_ARGS__)

/* `file` is the collective target that the call waits on, if any. */
#define WAITING_HOOK(symbol, name, count, file)                      \
    EXPORT(int, symbol, PARAMETERS(count))                           \
    {                                                                \
        struct call call = call_enter_collective(file, name, false); \
        int result = REAL(symbol)(ARGUMENTS(count));                 \
        call_leave(call);                                            \
        return result;                                               \
    }

/* The last argument of these is the communicator. */
#define COLLECTIVE(name, count) BOTH_NAMES(WAITING_HOOK, name, count, collective_file_waiting_on(a##count))
#define ON_FILE(name, count) BOTH_NAMES(WAITING_HOOK, name, count, collective_file((void *)a1))
#define NAMED(name, count) BOTH_NAMES(WAITING_HOOK, name, count, NULL)

COLLECTIVE(Barrier, 1)
COLLECTIVE(Bcast, 5)
COLLECTIVE(Allreduce, 6)
COLLECTIVE(Reduce, 7)
COLLECTIVE(Allgather, 7)
COLLECTIVE(Allgatherv, 8)
COLLECTIVE(Alltoall, 7)
COLLECTIVE(Alltoallv, 9)
COLLECTIVE(Gather, 8)
COLLECTIVE(Gatherv, 9)
COLLECTIVE(Scatter, 8)
COLLECTIVE(Scatterv, 9)

ON_FILE(File_set_size, 2)
ON_FILE(File_set_view, 6)
ON_FILE(File_write_all, 5)
ON_FILE(File_write_at_all, 6)

NAMED(File_write, 5)
NAMED(File_write_at, 6)
NAMED(Send, 6)
NAMED(Ssend, 6)
NAMED(Recv, 7)
NAMED(Sendrecv, 12)
NAMED(Probe, 4)
NAMED(Mprobe, 5)
NAMED(Wait, 2)
NAMED(Waitall, 3)
NAMED(Waitany, 4)
NAMED(Finalize, 1)

#define DUPLICATE_HOOK(symbol, name, ...)          \
    EXPORT(int, symbol, word original, void *copy) \
    {                                              \
        int result = REAL(symbol)(original, copy); \
        if (result == 0 && !opening_file)          \
            collective_duplicated(copy);           \
        return result;                             \
    }

/* Marks nested calls: a profiler's MPI_File_open calls PMPI_File_open, and MPI-IO makes MPI calls of its own. */
static THREAD_LOCAL bool opening_file;

typedef int file_opener(word communicator, const char *name, word mode, word hints, void **mpi_file);

static int open_file(file_opener *real, const void *caller, word communicator, const char *name, word mode, word hints,
                     void **mpi_file)
{
    if (opening_file || !collective_mode_writes(mode))
        return real(communicator, name, mode, hints, mpi_file);
    bool is_private = collective_is_private(caller, communicator);
    struct call call = call_enter("MPI_File_open");
    open_call_set_in_mpi_io(opening_file = true);
    int result = real(communicator, name, mode, hints, mpi_file);
    open_call_set_in_mpi_io(opening_file = false);
    if (result == 0)
        collective_opened(caller, name, mode, *mpi_file, communicator, is_private);
    call_leave(call);
    return result;
}

#define OPEN_HOOK(symbol, name, ...)                                                                 \
    EXPORT(int, symbol, word communicator, const char *path, word mode, word hints, void **mpi_file) \
    {                                                                                                \
        return open_file(REAL(symbol), CALLER, communicator, path, mode, hints, mpi_file);           \
    }

static int close_file(int (*real)(void **), void **mpi_file)
{
    struct file *file = mpi_file ? collective_file(*mpi_file) : NULL;
    /* Cleared first, so that a nested call under the PMPI name does not find the file again. */
    if (file)
        file->target.mpi_file = NULL;
    struct call call = call_enter_collective(file, "MPI_File_close", true);
    int result = real(mpi_file);
    call_leave(call);
    if (file)
        collective_closed(file);
    return result;
}

#define CLOSE_HOOK(symbol, name, ...)              \
    EXPORT(int, symbol, void **mpi_file)           \
    {                                              \
        return close_file(REAL(symbol), mpi_file); \
    }

/* Counts as a flush under a static HDF5, where a rank that writes no metadata shows no other sign of one. */
static int sync_file(int (*real)(void *), void *mpi_file)
{
    struct file *file = collective_file(mpi_file);
    struct call call = call_enter_collective(file, "MPI_File_sync", false);
    int result = real(mpi_file);
    call_leave(call);
    KEEP_ERRNO;
    if (result == 0 && file && !file->target.calls_visible)
        unflushed_clear_file(file);
    return result;
}

#define SYNC_HOOK(symbol, name, ...)              \
    EXPORT(int, symbol, void *mpi_file)           \
    {                                             \
        return sync_file(REAL(symbol), mpi_file); \
    }

BOTH_NAMES(DUPLICATE_HOOK, Comm_dup, )
BOTH_NAMES(OPEN_HOOK, File_open, )
BOTH_NAMES(CLOSE_HOOK, File_close, )
BOTH_NAMES(SYNC_HOOK, File_sync, )
