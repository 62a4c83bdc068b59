/*
 * `run --guard`: flushes an HDF5 file as one of the job's writes returns, where that is safe, so that a kill does
 * not lose the whole file. An "obstacle" is a reason why it is not safe; Entry.Obstacle lists them.
 *
 * Without the flag, all functions return at once. All preserve errno and HDF5's error stack. `caller` selects the
 * copy of the library.
 */
#pragma once
#include "core/module.h"
#include "hdf5/objects.h"

extern const struct module guard_module;

/* Call these after the job's own call has succeeded. */
void guard_opened(const void *caller, struct file *file, hid_t id, bool created);
void guard_created(const void *caller, hid_t dataset);
void guard_copied_into(const void *caller, hid_t location);
void guard_wrote(const void *caller, size_t count, const hid_t *datasets);
/* `file` may be NULL. `whole` is false if the job has flushed only one object. */
void guard_job_flushed(struct file *file, bool whole);

/* Call before H5Dset_extent. Returns whether the dataset will shrink, in a file that is guarded. */
bool guard_resizing(const void *caller, hid_t dataset, const uint64_t *extent);
/* Call before an HDF5 call that frees space in the file of this object. */
void guard_will_free(const void *caller, hid_t object);
/* Call after it. The group named by `path_bytes` of `path` has lost a link or, without a path, a dataset has shrunk. */
void guard_freed(const void *caller, hid_t location, const char *path, size_t path_bytes);
