/* Recognises HDF5, NetCDF-3 and zip stores by their bytes. */
#pragma once
#include <sys/types.h>

#include "common/journal.h"

/* A superblock's status flags; see the HDF5 File Format Specification, II.A. */
enum { STATUS_WRITING = 1, STATUS_SWMR = 4 };

/* HDF5 writes its superblock in a write of its own as it opens a file. A program that copies writes more at once. */
enum { MAX_LONE_SUPERBLOCK_BYTES = 256 };

/* The start of a file, up to the end of a superblock that follows a user block of 4 KiB. */
enum { SIGNATURE_HEAD_BYTES = 4096 + 256 };

struct signature {
    enum format format;
    int64_t offset;
};

/* Whether the bytes start with a target's signature. Cheap, and needs no file offset. */
bool starts_like_a_target(const void *bytes, size_t length);
/* False if the bytes hold no signature, whatever their offset. Too many bytes are not searched, and give true. */
bool may_hold_signature(const void *bytes, size_t length);
/* Searches bytes that are written at `offset` of a file. */
struct signature signature_in_bytes(const void *bytes, size_t length, int64_t offset);
/* Searches a readable descriptor between two offsets, without moving its position. */
struct signature signature_between(int fd, int64_t start, int64_t end);
struct signature signature_in_file(int fd, int64_t length);

/* The status flags of the superblock that the bytes start with, or -1 if they start with none. */
int superblock_status(const void *bytes, size_t length);
/* Whether the bytes start with the signature of an HDF5 metadata structure. */
bool is_hdf5_metadata(const void *bytes, size_t length);
/* Whether the bytes are a structure that makes new data visible to a SWMR reader once it is written. */
bool publishes_swmr_data(const void *bytes, size_t length);
