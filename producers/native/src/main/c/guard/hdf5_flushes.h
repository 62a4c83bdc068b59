/* Flushes a serial HDF5 file for the job, and makes the result its commit. hdf5_guard.h follows the job's calls. */
#pragma once
#include "commits.h"
#include "hdf5/objects.h"

struct hdf5_file {
    struct guarded guarded;
    _Atomic(struct file *) file;
    _Atomic(const void *) caller;
    /* A job may drop the file's id and go on with a dataset's, so either may be invalid. */
    _Atomic hid_t id, last_dataset;
    /* h5py writes a new dataset before it gives it a name, and a commit in between would not hold it. */
    _Atomic hid_t unnamed;
    atomic_bool unnamed_is_written;
    atomic_bool was_opened, uses_heap;
    atomic_int nested_attempts;
};

extern const struct driver hdf5_driver;

/* Call once, before any other function. Returns false if there is no memory. */
bool hdf5_flushes_start(void);
struct hdf5_file *hdf5_state_of(const struct file *file);

bool hdf5_needs_log(const struct file *file);
/* Makes no more commits of the file, and reports why. */
void hdf5_leave_alone(struct file *file, enum obstacle obstacle, const char *dataset);

/* These return whether the file was committed. Call the second when a flush of the whole file has ended. */
bool hdf5_flush_and_commit(const void *caller, struct file *file, const struct attempt *attempt);
bool hdf5_commit_flushed(struct file *file, uint64_t write_count);
