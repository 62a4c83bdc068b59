/* The table of the files that this process has open and that capture follows: targets, and files of Zarr stores. */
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
    atomic_bool created;   /* it was empty, and no `Opened` entry has reported that yet */
    atomic_bool library;   /* HDF5 writes it, and not a program that copies bytes */
    atomic_bool calls_visible; /* the hooks see HDF5's calls, so flushes need not be inferred from bytes */
    atomic_bool copied;    /* its bytes come from another file, or it is a shell's redirection */
    atomic_bool stream;    /* stdio writes it */
    atomic_bool collective;
    atomic_bool first_rank; /* of those that opened it together */
    atomic_bool swmr;
    atomic_bool removed;
    atomic_bool excluded; /* it is in a folder that the site excludes */
    atomic_bool zip_lacks_directory; /* a zip store has entries that no directory lists yet */
    _Atomic uint64_t communicator; /* see mpi/collective_files.c */
    _Atomic(const void *) mpi_file;
};

/* A file's memory stays valid after its release, so that a race in the job cannot crash the library. */
struct file {
    atomic_int references;
    _Atomic enum file_kind kind;
    _Atomic uint64_t serial;
    /* Atomic, because searches read these without a reference, even while the slot is being reused. */
    _Atomic dev_t device;
    _Atomic ino_t inode;
    _Atomic uint64_t name;   /* a hash of the name that HDF5 opened it by */
    _Atomic uint64_t flush_generation; /* see hdf5/unflushed_bytes.c */
    _Atomic int64_t unflushed_bytes;
    atomic_int fd;       /* one of its descriptors, or -1 */
    atomic_uint epoch;   /* the process epoch in which it was journalled as open, or 0 */
    atomic_bool opaque;  /* its bytes may change without passing a hook, so it gets no digests */
    struct target target;
};

enum { MAX_OPEN_FILES = 16384 };

/* The file's slot, below MAX_OPEN_FILES. A module keeps its own state for each file in an array with this index. */
size_t file_index(const struct file *file);

/* Returns a zeroed file with one reference, or NULL if the table is full. Searches find it once its kind is set. */
struct file *file_new(int fd, const struct stat *status);
/* Takes a reference unless the file is being released. */
bool file_retain(struct file *file);
/* Returns true for the last reference. The caller must then call file_free; release_file does both. */
bool file_drop_reference(struct file *file);
void file_free(struct file *file);

static inline bool file_is(const struct file *file, const struct stat *status)
{
    return file->inode == status->st_ino && file->device == status->st_dev;
}

/* Iterates over the open files of a kind. Pass NULL to get the first. */
struct file *file_next(struct file *previous, enum file_kind kind);
struct file *file_find(const struct stat *status, enum file_kind kind);

#define EACH_FILE(file, kind) for (struct file *file = NULL; (file = file_next(file, kind));)

/* A hash of the file's inode, size and modification time: what Entry.java calls a version. */
int64_t file_version(const struct stat *status);
