/*
 * Journals what salvage needs to know of a dataset whose metadata never reaches the disk. Uses only HDF5's public
 * API, under the rules in objects.h. Collective files are left out.
 */
#pragma once
#include "objects.h"

enum { MAX_DIMENSIONS = 32 };

struct dataset {
    struct file *file; /* NULL if the dataset is not followed */
    int handle;
    uint64_t address; /* of its object header, which names it in the journal */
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

/* These follow a call that has succeeded. */
void dataset_created(const void *caller, hid_t id, bool anonymous);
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
