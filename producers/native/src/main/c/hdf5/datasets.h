/*
 * Journals what salvage needs to know of a dataset whose metadata never reaches the disk. Uses only HDF5's public
 * API, under the rules in objects.h. In a collective file only the first rank describes a dataset, from the
 * arguments that created it; see parallel_names.h.
 */
#pragma once
#include "objects.h"

enum { MAX_DIMENSIONS = 32 };

struct dataset {
    struct file *file; /* NULL if the dataset is not followed */
    int handle;
    uint64_t address; /* names it in the journal: that of its object header, or its parallel identity */
    uint8_t rank;
    bool chunked;
    bool filtered;
    bool anonymous;
    bool awaits_storage; /* it is contiguous, and its offset is not journalled yet */
};

/* The job is about to change this dataset, whose id may be invalid. Journals its description the first time. */
struct dataset dataset_for_writing(const void *caller, hid_t id);
/* The same for several. Sets `count` to 0 if memory is short. datasets_written frees the result. */
struct dataset *datasets_for_writing(const void *caller, const hid_t *ids, size_t *count);
void datasets_written(const void *caller, const hid_t *ids, struct dataset *datasets, size_t count);

/* The job's arguments to H5Dcreate, which may be invalid. */
struct dataset_creation {
    hid_t location;
    const char *name;
    hid_t type, space, properties;
};

/* The dataset that the job is about to create in a collective file. HDF5 allocates its chunks in that call. */
struct dataset parallel_dataset_planned(const void *caller, struct dataset_creation creation);
/* Whether this process journals the dataset's shape and storage, which all ranks have in common. */
bool dataset_is_described_here(const struct dataset *dataset);

/* These follow a call that has succeeded. */
void parallel_dataset_created(const void *caller, hid_t id, struct dataset planned, struct dataset_creation creation);
struct dataset dataset_created(const void *caller, hid_t id, bool anonymous);
void dataset_linked(const void *caller, hid_t id);
void dataset_written(const void *caller, hid_t id, struct dataset dataset);
void dataset_resized(struct dataset dataset, const uint64_t *shape);
/* A link was moved or, if `to` is NULL, deleted. */
void link_moved(const void *caller, hid_t from_group, const char *from, hid_t to_group, const char *to);

/* A shape or a position, as text for the journal. */
struct number_list {
    char text[MAX_DIMENSIONS * sizeof "18446744073709551615"];
};
const char *format_numbers(struct number_list *numbers, const uint64_t *values, unsigned count);
