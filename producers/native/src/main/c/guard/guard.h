/*
 * `run --guard`: flushes a file for the job as one of its writes returns, where that is safe.
 * docs/guard.md gives the reasons. Without the flag all return at once. All leave errno and HDF5's
 * error stack alone, and `caller` picks the copy of the library.
 */
#pragma once
#include "core/module.h"
#include "hdf5/objects.h"

extern const struct module guard_module;

/* After the job's own call has succeeded. */
void guard_opened(const void *caller, struct file *file, hid_t id, bool created);
void guard_created(const void *caller, hid_t dataset);
void guard_copied_into(const void *caller, hid_t location);
void guard_wrote(const void *caller, size_t count, const hid_t *datasets);
/* `file` may be NULL. `whole` is false if the job has flushed only one object. */
void guard_job_flushed(struct file *file, bool whole);

/* Before H5Dset_extent. Returns whether the dataset is to shrink, in a file that is guarded. */
bool guard_resizing(const void *caller, hid_t dataset, const uint64_t *extent);
/* Before a call that frees space in the file of this object. */
void guard_will_free(const void *caller, hid_t object);
/* After it: the group at the first bytes of `path` has lost a link or, with no path, a dataset has shrunk. */
void guard_freed(const void *caller, hid_t location, const char *path, size_t path_bytes);
