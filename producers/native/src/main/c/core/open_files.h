/* A file that this process has open and that matters: a target, or a file of a Zarr store. */
#pragma once
#include <stdatomic.h>
#include <sys/stat.h>

#include "formats/signature.h"

enum file_kind {
    FILE_NONE,   /* a free slot, or one that is being filled */
    FILE_TARGET, /* HDF5, NetCDF-3, a zip store, or opened through MPI-IO */
    FILE_CHUNK,  /* a chunk or metadata file that is written in place */
    FILE_STAGED, /* another file in a store's folder, which may be renamed into place */
};

struct target {
    struct signature signature;
    int handle;
    int64_t found;         /* its version before this process wrote, until that is journalled */
    atomic_int status;     /* the flags of the last superblock written */
    atomic_bool created;   /* it was empty, and no Opened has said so yet */
    atomic_bool library;   /* HDF5 writes it, as opposed to a program that copies bytes */
    atomic_bool calls_visible; /* HDF5's calls are visible, so nothing need be inferred from bytes */
    atomic_bool copied;    /* its bytes come from another file, or it is a shell's redirection */
    atomic_bool stream;    /* stdio writes it */
    atomic_bool collective;
    atomic_bool swmr;
    atomic_bool removed;
    atomic_bool zip_lacks_directory; /* a zip store has entries that no directory lists yet */
    _Atomic uint64_t communicator; /* see collective.c */
    _Atomic(const void *) mpi_file;
};

/* The memory of a file stays valid after its release, so a job's own races cannot crash it. */
struct file {
    atomic_int references;
    _Atomic enum file_kind kind;
    _Atomic uint64_t serial;
    /* Searches read these without a reference, even as the slot goes to another file. */
    _Atomic dev_t device;
    _Atomic ino_t inode;
    _Atomic uint64_t name;   /* a hash of what HDF5 calls it */
    _Atomic uint64_t flush_generation; /* see ledger.c */
    _Atomic int64_t unflushed_bytes;
    atomic_int fd;       /* one of its descriptors, or -1 */
    atomic_uint epoch;   /* that of the process whose journal knows it is open, or 0 */
    atomic_bool opaque;  /* its bytes may change unseen */
    struct target target;
};

enum { MAX_OPEN_FILES = 16384 };

/* The file's slot, below MAX_OPEN_FILES. A module keeps its own state for each file in an array with this index. */
size_t file_index(const struct file *file);

/* With one reference, and zeros. It cannot be found until its kind is set. NULL if there are too many. */
struct file *file_new(int fd, const struct stat *status);
/* Takes a reference unless the file is being released. */
bool file_retain(struct file *file);
/* Returns true for the last reference, whose holder must then call file_free. */
bool file_drop_reference(struct file *file);
void file_free(struct file *file);

static inline bool file_is(const struct file *file, const struct stat *status)
{
    return file->inode == status->st_ino && file->device == status->st_dev;
}

/* Iterates over the open files of a kind, starting from NULL. */
struct file *file_next(struct file *previous, enum file_kind kind);
struct file *file_find(const struct stat *status, enum file_kind kind);

#define EACH_FILE(file, kind) for (struct file *file = NULL; (file = file_next(file, kind));)

/* What a version in the journal means: see Entry. */
int64_t file_version(const struct stat *status);
