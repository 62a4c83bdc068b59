/*
 * Tells which dataset, and on some versions of HDF5 which chunk, a raw write is for. All leave errno
 * alone.
 */
#pragma once
#include "core/module.h"
#include "datasets.h"

extern const struct module chunk_locations_module;

/* The public call that a thread is in. */
struct dataset_call {
    const struct dataset *datasets; /* all of one file */
    size_t count;
    bool resizing;
    const uint32_t *mask; /* the filters that the job says it skipped, if it hands over a whole chunk */
    const struct release *release;
};

/* Returns the enclosing call's purpose, to be passed to placing_leave. */
struct dataset_call dataset_call_enter(const void *caller, struct dataset_call current_call);
void dataset_call_leave(struct dataset_call outer);

/* These follow HDF5's private calls, and look at no argument unless the version is a known one. */
void chunk_looked_up(const void *dataset, const uint64_t *position, const void *answer);
void chunk_allocated(const void *function, const void *index, bool had_place, const void *block,
                       const uint64_t *position);
void chunk_cache_destroyed(const void *function, const void *dataset);
