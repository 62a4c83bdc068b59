/* Follows a call that opens a file by name. All preserve errno. */
#pragma once
#include "zarr/chunk_writes.h"

struct open_call {
    int folder;
    const char *name;
    int flags;
    int64_t began;
    bool empties_target;
    bool starts_plain; /* it leaves a regular file empty, which was no target */
    bool is_temporary; /* see zarr/temporary_files.h */
    struct replacement replacement;
    struct stat emptied; /* of the target, if it empties one */
};

struct open_call open_call_begin(int folder, const char *name, int flags);
/* Call after the open, with errno as that left it. */
void open_call_end(const struct open_call *call, int fd);

/* While set, this thread is inside H5Fcreate or H5Fopen of this name. */
void open_call_set_hdf5_name(const char *name);
/* While set, this thread is inside MPI_File_open, whose hook reports the opened file itself. */
void open_call_set_in_mpi_io(bool inside);
/* MPI-IO has opened this target, possibly on behalf of HDF5. */
void open_call_set_hdf5_target(struct file *file);
/* The target that HDF5 has opened for writing since open_call_set_hdf5_name, or NULL. */
struct file *open_call_hdf5_target(void);
