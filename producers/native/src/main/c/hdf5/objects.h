/*
 * Finds the target and the address behind an HDF5 id, and counts the job's writes and flushes.
 *
 * Every call of HDF5's API clears its error stack. So these functions run only when the job's own call has
 * succeeded or is about to clear the stack too, and they make no call that can fail. `caller` selects the copy of
 * the library. All preserve errno.
 */
#pragma once
#include "core/open_files.h"

/* As in HDF5 1.10 and later. The 32-bit ids of 1.8 pass through the hooks unchanged, and are not examined. */
typedef int64_t hid_t;
typedef int herr_t;

/* Calls a function of the caller's HDF5, given its result type, its parameter types and its arguments. */
#define CALL_HDF5(type, name, parameters, ...) ((type(*) parameters)hdf5_function(caller, #name))(__VA_ARGS__)
void *hdf5_function(const void *caller, const char *name);
/* Identifies the caller's copy of HDF5. NULL if it is older than 1.10. */
const void *hdf5_library_of(const void *caller);
/* The name by which the job opened the object's file. Borrowed, or NULL. */
char *hdf5_file_name(const void *caller, hid_t id);

/* The target that holds this object, if HDF5 has it open for writing; or NULL. */
struct file *hdf5_written_file_of(const void *caller, hid_t id);
/* The same for an id that may be invalid. NULL unless it is a dataset whose address is known. */
struct file *hdf5_serial_dataset(const void *caller, hid_t id, uint64_t *address);
/* The target that holds this valid object, or NULL. `address` identifies the object within the file. */
struct file *hdf5_file_of(const void *caller, hid_t id, uint64_t *address);

enum { HDF5_MAX_RANK = 32 };
/* Reads a valid dataset's shape. Returns false if it has none, or the library is older than 1.10. */
bool hdf5_read_shape(const void *caller, hid_t dataset, uint64_t shape[HDF5_MAX_RANK]);
/* -1 unless the id is that of a dataspace. */
int hdf5_rank_of_space(const void *caller, hid_t space);

/* H5Fcreate or H5Fopen has opened this target for writing. */
void hdf5_opened(const void *caller, struct file *file, const char *name);
/* The collective target that this file id names, or NULL. The id may be invalid. */
struct file *hdf5_collective_file_of(const void *caller, hid_t id, bool only_last_reference);

void hdf5_wrote(const void *caller, hid_t dataset, hid_t type, hid_t memory_space, hid_t file_space);
void hdf5_wrote_bytes(const void *caller, hid_t dataset, int64_t bytes);
void hdf5_flushed_object(const void *caller, hid_t object);
/* Returns the target that holds the object, or NULL. */
struct file *hdf5_flushed_file(const void *caller, hid_t object);
