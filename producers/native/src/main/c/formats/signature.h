/* Recognises HDF5, NetCDF-3 and zip stores by their bytes. */
#pragma once
#include <sys/types.h>

#include "common/journal.h"

/* A superblock's status flags; see the HDF5 File Format Specification, II.A. */
enum { STATUS_WRITING = 1, STATUS_SWMR = 4 };

struct signature {
    enum format format;
    int64_t offset;
};

/* A cheap test that needs no offset. */
bool starts_like_a_target(const void *bytes, size_t length);
/* Looks at bytes that belong at `offset` of a file. */
struct signature signature_in_bytes(const void *bytes, size_t length, int64_t offset);
/* Looks at the first `length` bytes of a readable descriptor, and leaves its position alone. */
struct signature signature_in_file(int fd, int64_t length);

/* The status flags of the superblock that the bytes start with, or -1 if they are none. */
int superblock_status(const void *bytes, size_t length);
/* Whether the bytes start with one of HDF5's signed structures. */
bool is_hdf5_metadata(const void *bytes, size_t length);
/* Whether they are a structure whose arrival on disk shows a SWMR reader new data. */
bool publishes_swmr_data(const void *bytes, size_t length);
