/*
 * Knows the paths of the objects in files that ranks opened together, from the job's own arguments. HDF5 is not
 * asked, because any call that reads an object header may need all the ranks. All preserve errno.
 */
#pragma once
#include "objects.h"

struct parallel_name {
    struct file *file; /* NULL if the object is not known */
    char *path;        /* borrowed */
    /* Names a dataset in the journal. It is the same in every rank, and negative as a signed number. */
    uint64_t identity;
};

/* H5Fcreate or H5Fopen has opened this target as `id`. */
void parallel_file_opened(const void *caller, struct file *file, hid_t id);
/* What `name` means at a location, whose id may be invalid. The caller returns the path. */
struct parallel_name parallel_name_at(const void *caller, hid_t location, const char *name);
/* The job has created or opened this object. */
void parallel_object_opened(const void *caller, hid_t location, const char *name, hid_t id);
/* The target of an object that was reported so, or NULL. */
struct file *parallel_object(const void *caller, hid_t id, uint64_t *identity);
/* A link was moved or deleted, so that a path may now lead to another object. */
void parallel_links_changed(struct file *file);
