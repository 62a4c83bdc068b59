/*
 * Journals which dataset a raw write belongs to and, on known versions of HDF5, which chunk. Salvage uses this when
 * the file's own index is lost. All preserve errno.
 */
#pragma once
#include "core/module.h"
#include "datasets.h"

extern const struct module chunk_locations_module;

/* The public HDF5 call that a thread is in, and the datasets that it changes. */
struct dataset_call {
    const struct dataset *datasets; /* all in the same file */
    size_t count;
    bool resizing;
    bool creating; /* so whatever it writes is the fill value or metadata */
    bool copying;  /* in H5Ocopy, which has no datasets until it returns */
    const uint32_t *mask; /* in H5Dwrite_chunk, the filters that the job says it skipped */
    const struct release *release;
};

/* Returns the enclosing call, to be passed to dataset_call_leave. */
struct dataset_call dataset_call_enter(const void *caller, struct dataset_call current_call);
void dataset_call_leave(struct dataset_call outer);

/* These follow HDF5's private calls. They read no argument unless the version of HDF5 is a known one. */
void chunk_looked_up(const void *dataset, const uint64_t *position, const void *answer);
void chunk_allocated(const void *function, const void *index, bool had_place, const void *block,
                     const uint64_t *position);
void chunk_cache_destroyed(const void *function, const void *dataset);
