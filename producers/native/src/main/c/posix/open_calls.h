/* Follows a call that opens a file by name. Both halves leave errno alone. */
#pragma once
#include "zarr/chunk_writes.h"

struct opening {
    int folder;
    const char *name;
    int flags;
    int64_t began;
    bool empties_target;
    struct replacement replacement;
    struct stat emptied; /* of the target, if it empties one */
};

struct opening opening_begin(int folder, const char *name, int flags);
/* With errno as the call left it. */
void opening_end(const struct opening *opening, int fd);

/* While set, this thread is inside H5Fcreate or H5Fopen of this name. */
void opening_for_hdf5(const char *name);
/* While set, this thread is inside MPI_File_open, which says by itself what it has opened. */
void opening_in_mpi_io(bool inside);
/* MPI-IO has opened this target for whoever called it. */
void opening_found_by_hdf5(struct file *file);
/* The target that HDF5 has opened for writing under that name since, or NULL. */
struct file *opening_by_hdf5(void);
