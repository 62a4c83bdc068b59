/* What the guard remembers of a target. Only guard.c reads it. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

struct since_flush {
    atomic_bool written, freed;
    _Atomic uint64_t extended;    /* a bit for each dataset that has grown since it was last written */
    _Atomic uint64_t waiting_at;  /* the dataset whose write first found such rows, */
    _Atomic int64_t waiting_from; /* and when */
    _Atomic uint64_t longest;     /* the most records that a NetCDF variable was seen to have */
    atomic_int uneven_lengths, nested_writes;
};

struct guard {
    atomic_uint epoch;  /* that of the process that opened the file under a guard, or 0 */
    _Atomic int64_t id; /* HDF5's for the file */
    atomic_bool holds_data;
    atomic_bool answerable;     /* the last flush of the whole file was the guard's */
    _Atomic int64_t flushed_at; /* by the guard, or 0 */
    /* Each an enum obstacle, or 0. */
    atomic_int for_good, until_swmr;
    atomic_int said[2]; /* outside SWMR mode, and in it */
    struct since_flush since_flush;
};
