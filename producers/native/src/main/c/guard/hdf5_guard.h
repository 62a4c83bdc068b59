/*
 * Follows the job's calls on serial HDF5 files, so that each is committed at the right moments.
 *
 * Without `run --guard`, all functions return at once. All preserve errno and HDF5's error stack. `caller` selects the
 * copy of the library.
 */
#pragma once
#include "core/module.h"
#include "hdf5/objects.h"

extern const struct module hdf5_guard_module;

/* Call before a call that writes or resizes these datasets, which may be invalid. Pass the result to the next two. */
bool hdf5_guard_will_change(const void *caller, size_t count, const hid_t *datasets, bool resizes);
/* `count` is 0, or `extent` NULL, if the call has failed. */
void hdf5_guard_wrote(const void *caller, bool followed, size_t count, const hid_t *datasets);
void hdf5_guard_resized(const void *caller, bool followed, hid_t dataset, const uint64_t *extent);

/* Call these after the job's own call has succeeded. */
void hdf5_guard_opened(const void *caller, struct file *file, hid_t id, bool created);
void hdf5_guard_created(const void *caller, hid_t dataset, bool is_unnamed);
void hdf5_guard_linked(const void *caller, hid_t object);
void hdf5_guard_wrote_attribute(const void *caller, hid_t attribute);
/* Any other change to this object or its links. */
void hdf5_guard_changed(const void *caller, hid_t object);
void hdf5_guard_copied_into(const void *caller, hid_t location);

/* The job is about to flush a whole file. Pass the result to the next function if it succeeds. `file` may be NULL. */
uint64_t hdf5_guard_will_flush(void);
void hdf5_guard_job_flushed(struct file *file, uint64_t write_count);
