/* Reads and changes an HDF5 superblock; see the HDF5 File Format Specification, II.A. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Enough for every field up to the end-of-file address, and for the whole of versions 2 and 3. */
enum { SUPERBLOCK_BYTES = 128 };

/* The file offset at which HDF5's data ends, given a superblock's bytes and their offset. -1 if they are not one. */
int64_t superblock_data_end(const unsigned char bytes[SUPERBLOCK_BYTES], int64_t offset);
/* Clears the flags that say that a writer has the file open. The bytes must have passed superblock_data_end. */
void superblock_mark_closed(unsigned char bytes[SUPERBLOCK_BYTES]);
